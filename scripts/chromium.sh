#!/bin/sh
# Make sure that there is a Chromium: one already here, else Playwright's, else the system's.
set -u
python=$1

works() {
    "$python" -P -c '
from qamem.evidence.live.browser import launch_chromium
with launch_chromium():
    pass' 2>/dev/null
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi
}

works && exit 0

echo "Downloading Playwright's Chromium"
"$python" -P -m playwright install --no-shell chromium && works && exit 0

echo "Installing the system's Chromium"
if command -v apt-get >/dev/null; then
    as_root apt-get update -q
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends chromium
elif command -v dnf >/dev/null; then
    as_root dnf install -y chromium
fi
works && exit 0

echo "No Chromium starts here. Install one (on Debian: sudo apt install chromium)," >&2
echo "or set QAMEM_CHROMIUM to its path. Then run make again." >&2
exit 1
