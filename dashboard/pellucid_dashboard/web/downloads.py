"""Reports and tables as files. Each is made when it is asked for, and none is kept."""

import io
import zipfile
from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from pellucid.client import Client
from pellucid.errors import AccessError, NotFoundError, PellucidError
from pellucid_dashboard.addresses import parse_number


def _attachment(content: str | bytes, name: str, media_type: str) -> Response:
    return Response(
        content, media_type=media_type, headers={"content-disposition": f'attachment; filename="{name}"'}
    )


def _run_report(client: Client, run: int) -> Response:
    return _attachment(client.export_files(run)["report.html"], f"run-{run}.html", "text/html")


def _run_archive(client: Client, run: int) -> Response:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in client.export_files(run).items():
            archive.writestr(name, text)
    return _attachment(content.getvalue(), f"run-{run}.zip", "application/zip")


def _case_report(client: Client, explanation: int) -> Response:
    return HTMLResponse(client.case_report(client.explanation(explanation)))


def _predictions(client: Client, job: int) -> Response:
    return _attachment(client.prediction_csv(client.job(job)), f"predictions-{job}.csv", "text/csv")


def _route(path: str, make: Callable[[Client, int], Response]) -> Route:
    def respond(request: Request) -> Response:
        try:
            return make(Client(request.state.user), parse_number(request.path_params["id"]))
        except PellucidError as error:
            status = {NotFoundError: 404, AccessError: 403}.get(type(error), 400)
            return PlainTextResponse(str(error), status)

    return Route(path, respond)


ROUTES = [
    _route("/files/run-{id}.html", _run_report),
    _route("/files/run-{id}.zip", _run_archive),
    _route("/files/case-{id}.html", _case_report),
    _route("/files/predictions-{id}.csv", _predictions),
]
