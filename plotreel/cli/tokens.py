"""Commands for tokens."""

from pathlib import Path

import click

from . import options


@click.group()
def tokens() -> None:
    """Make, rotate and revoke the tokens that a server accepts."""


_file = click.option(
    "--file", type=options.PATH, envvar="PLOTREEL_TOKENS", required=True, help="[env: PLOTREEL_TOKENS]"
)


@tokens.command()
@click.argument("name")
@click.option("--read", multiple=True, metavar="LIBRARY", help="May search it and make films from it. * is all.")
@click.option("--write", multiple=True, metavar="LIBRARY", help="May also add to it and remove from it.")
@click.option("--service", is_flag=True, help="For plotreel's own services, which act for any caller.")
@_file
def add(name: str, read: tuple[str], write: tuple[str], service: bool, file: Path) -> None:
    """Print a new secret for NAME. Its older ones work until `tokens retire`."""
    from plotreel.rpc.tokens import Token, load, new_secret, save

    known = {token.name: token for token in (load(file) if file.exists() else [])}
    token = known.setdefault(name, Token.new(name))
    if read or write or service:
        token.read, token.write, token.service = list(read), ["*"] if service else list(write), service
    if not (token.read or token.write):
        raise click.UsageError("Give the libraries that it may --read or --write.")
    secret = new_secret(token)
    save(file, list(known.values()))
    click.echo(secret)


def _keep(file: Path, name: str, secrets: int) -> None:
    from plotreel.rpc.tokens import load, save

    known = {token.name: token for token in load(file)}
    if name not in known:
        raise click.ClickException(f"There is no token named {name}. `plotreel tokens list` shows them.")
    known[name].hashes = known[name].hashes[::-1][:secrets]
    save(file, [token for token in known.values() if token.hashes])


@tokens.command()
@click.argument("name")
@_file
def retire(name: str, file: Path) -> None:
    """Keep only NAME's newest secret."""
    _keep(file, name, 1)


@tokens.command()
@click.argument("name")
@_file
def remove(name: str, file: Path) -> None:
    """Revoke NAME."""
    _keep(file, name, 0)


@tokens.command("list")
@_file
def list_tokens(file: Path) -> None:
    """List the tokens, without their secrets."""
    from plotreel.rpc.tokens import load

    for token in load(file):
        rights = "service" if token.service else f"read {token.read}, write {token.write}"
        click.echo(f"{token.name}: {rights}, secrets: {len(token.hashes)}, folder: films/{token.account or token.name}")


COMMANDS: list[click.Command] = [tokens]
