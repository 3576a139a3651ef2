from typing import Any

import click

from qamem.cli import output
from qamem.cli.app import App, json_option, pass_app

user_option = click.option(
    "--user", help="Sign in to a Dolt server as this user, with DOLT_REMOTE_PASSWORD."
)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context) -> None:
    """List, add or remove the places that push and pull use."""
    if context.invoked_subcommand is None:
        context.invoke(list_)


@command.command("list")
@json_option
@pass_app
def list_(app: App) -> None:
    """List the remotes."""
    app.show(app.memory.operate("remotes"), _list)


@command.command()
@click.argument("name")
@click.argument("url")
@user_option
@json_option
@pass_app
def add(app: App, name: str, url: str, user: str | None) -> None:
    """Add a remote: a path or a URL."""
    result = app.memory.operate("add_remote", name=name, url=located(app, url), user=user)
    app.show(result, lambda remote: output.line(f"{remote['name']} is {remote['url']}."))


@command.command()
@click.argument("name")
@json_option
@pass_app
def remove(app: App, name: str) -> None:
    """Forget a remote. What was pulled from it stays."""
    result = app.memory.operate("remove_remote", name=name)
    app.show(result, lambda remote: output.line(f"Removed {remote['name']}, {remote['url']}."))


@command.command()
@json_option
@pass_app
def key(app: App) -> None:
    """Show the key that signs you in to an HTTPS remote, making one if you have none."""
    # Not by the daemon: a key is the user's, and belongs to no workspace.
    from qamem.dolt_schema.keys import ensure_key

    keys, made = ensure_key()
    shown = [{"id": each.id, "publicKey": each.public, "jwk": each.jwk} for each in keys]
    app.show({"created": made, "keys": shown}, _show_keys)


def _show_keys(result: dict[str, Any]) -> None:
    for each in result["keys"]:
        output.line("Made the key " if result["created"] else "You have the key ", each["id"], ".")
        page = f"https://www.dolthub.com/settings/credentials#{each['publicKey']}"
        output.line("For DoltHub, add it at ", output.styled(page, "cyan"))
        output.line(f"For doltlite-remotesrv, save this as {each['id']}.jwk among its --auth-keys:")
        output.line(each["jwk"])


def located(app: App, url: str) -> str:
    """A path made absolute. What has a colon before any slash is left to be judged as a URL."""
    return url if ":" in url.partition("/")[0] or not url else app.path(url)


def warn_of_tags(result: dict[str, Any]) -> None:
    for name in result["movedTags"]:
        output.warn(f"{result['remote']} already had a tag {name}. Yours has moved to match it.")


def _list(result: dict[str, Any]) -> None:
    output.table([], [(remote["name"], remote["url"]) for remote in result["remotes"]])
    if not result["remotes"]:
        output.line("No remotes yet. Add one with `qamem remote add origin URL`.")
