from typing import Annotated

import typer

from verify.cli.output import AsJson


def command(
    query: Annotated[
        list[str] | None,
        typer.Argument(help='Words such as "jensen", or a shape such as "log(sum(exp(a[i]) for i in I))".'),
    ] = None,
    given: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Declares the shape's arrays; repeat for more.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the library's lemmas, or find some by word or by shape."""
    import json

    from verify.symbolic.finding import find_lemmas

    found = find_lemmas(" ".join(query or []), given or [])
    if as_json:
        typer.echo(json.dumps([each._asdict() for each in found], indent=2))
    elif not found:
        typer.echo("No lemma matches. `verify lemmas` lists them all.")
    elif not query:
        width = max(len(each.id) for each in found)
        typer.echo("\n".join(f"{each.id:{width}}  {each.lesson}" for each in found))
    else:
        typer.echo("\n\n".join(map(str, found)))


# A shape may begin with a minus sign.
SETTINGS = {"ignore_unknown_options": True}
