"""Signals at the moments when they are easily lost. Each case has a process of its own."""

import signal
import subprocess
import sys
import textwrap

IMPORTS = "import os, signal, subprocess, sys, threading\nfrom qamem.client import child\n"


def printed(script):
    command = [sys.executable, "-P", "-c", IMPORTS + textwrap.dedent(script)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=120, check=True)
    return done.stdout.split()


def test_a_signal_that_comes_while_the_command_starts_reaches_it():
    script = """
        early = lambda: os.kill(os.getppid(), signal.SIGTERM)
        with child.started(["sleep", "60"], preexec_fn=early) as command:
            print(child.exit_status(command))
    """
    assert printed(script) == [str(128 + signal.SIGTERM)]


def test_a_signal_that_does_not_wake_the_waiting_thread_reaches_the_command():
    script = """
        with child.started(["sleep", "60"]) as command:
            threading.Timer(0.2, signal.raise_signal, [signal.SIGTERM]).start()
            print(child.exit_status(command))
    """
    assert printed(script) == [str(128 + signal.SIGTERM)]


def test_a_signal_that_the_command_has_already_is_not_sent_again():
    script = """
        with child.started(["sleep", "60"], lambda number: number == signal.SIGHUP) as command:
            signal.raise_signal(signal.SIGHUP)
            signal.raise_signal(signal.SIGTERM)
            print(child.exit_status(command))
    """
    assert printed(script) == [str(128 + signal.SIGTERM)]


def test_the_command_ignores_what_nohup_set_and_the_handlers_come_back():
    script = """
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        with child.started(["sh", "-c", "kill -HUP $$; exit 7"]) as command:
            print(child.exit_status(command))
        print(signal.getsignal(signal.SIGHUP).name, signal.getsignal(signal.SIGTERM).name)
    """
    assert printed(script) == ["7", "SIG_IGN", "SIG_DFL"]


def test_an_ignored_signal_reaches_a_command_that_listens_for_it():
    script = """
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        listen = "from signal import *; signal(SIGINT, SIG_DFL); print(flush=True); pause()"
        with child.started([sys.executable, "-c", listen], stdout=subprocess.PIPE) as command:
            command.stdout.readline()
            signal.raise_signal(signal.SIGINT)
            print(child.exit_status(command))
    """
    assert printed(script) == [str(128 + signal.SIGINT)]
