// All that the page asks of the daemon: a view's data, and word of each commit.

import { queryString, token } from "./address.js";

/** Resolves to `{workspace, head, view}`. The view is null while there is no store. */
export async function fetchView(name, params, signal) {
  const response = await fetch(`/views/${name}${queryString(params)}`, {
    headers: { Authorization: `Bearer ${token}` },
    signal,
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error.message);
  return body;
}

export function follow({ onChange, onGone }) {
  const goingAway = 1001;
  const socket = new WebSocket(`ws://${location.host}/live${queryString({ token })}`);
  let opened = false;
  socket.onmessage = onChange;
  socket.onopen = () => {
    opened = true;
    onChange(); // for whatever came before the socket did
  };
  socket.onclose = ({ code }) => {
    // A browser may drop a sleeping tab's socket. Only a failed attempt proves the daemon gone.
    if (opened && code !== goingAway) follow({ onChange, onGone });
    else onGone();
  };
}
