"""The routes, and what guards them."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from common.errors import UserError
from kgkeras.server import schemas
from kgkeras.server.answers import Answerer
from kgkeras.server.desk import Desk
from kgkeras.server.schemas import Text, Top

PAGE = Path(__file__).with_name("page")
FILES = {
    "/": ("index.html", "text/html"),
    "/style.css": ("style.css", "text/css"),
    **{f"/{own.name}": (own.name, "text/javascript") for own in PAGE.glob("*.js")},
}
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
REFUSED = 422


def create_app(answerer: Answerer, hosts: Sequence[str]) -> FastAPI:
    """`hosts` are the names that a request's Host header may have, or "*"."""
    # FastAPI's own documentation pages would load their scripts from another site.
    app = FastAPI(title="kgkeras", version=version("kgkeras"), docs_url=None, redoc_url=None)
    app.include_router(_api(answerer))
    for address, (name, kind) in FILES.items():
        app.get(address, include_in_schema=False)(_file(name, kind))
    app.exception_handler(UserError)(_refuse)
    app.exception_handler(RequestValidationError)(_refuse)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=schemas.MOST_BYTES)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)
    return app


def _api(answerer: Answerer) -> APIRouter:
    api = APIRouter(prefix="/api", responses={REFUSED: {"model": schemas.Problem}})
    desk, about = Desk(answerer), answerer.about()

    @api.get("/run")
    async def run() -> schemas.About:
        """What is served."""
        return about

    @api.get("/search")
    async def search(text: Text, top: Top = 10) -> list[schemas.Match]:
        """Entities whose name has these words or, failing that, is spelt nearly so."""
        return answerer.directory.search(text, top)

    @api.get("/entity")
    async def entity(entity: Text) -> schemas.Profile:
        """An entity's known facts, of all splits."""
        return answerer.profile(entity)

    @api.get("/predict")
    async def predict(
        asked: Annotated[schemas.PredictRequest, Query()],
    ) -> list[schemas.Prediction]:
        """Given two of head, relation and tail, rank the third."""
        return await desk.predict(answerer.question(asked))

    @api.post("/score")
    async def score(asked: schemas.ScoreRequest) -> list[schemas.Verdict]:
        """Judge claimed triples."""
        return await desk.call(answerer.score, asked)

    @api.get("/query")
    async def query(asked: Annotated[schemas.PathRequest, Query()]) -> list[schemas.PathAnswer]:
        """Follow relations from an entity: what known facts prove, then what is predicted."""
        return await desk.call(answerer.follow, asked)

    @api.get("/similar")
    async def similar(entity: Text, top: Top = 10) -> list[schemas.Neighbour]:
        """The entities whose vectors are nearest to this one's."""
        return await desk.call(answerer.similar, entity, top)

    return api


def _file(name: str, kind: str) -> Callable[[], FileResponse]:
    return lambda: FileResponse(PAGE / name, media_type=kind, headers=PAGE_HEADERS)


async def _refuse(_: Request, error: Any) -> JSONResponse:
    """One line, without the copy of the whole request that FastAPI would send back."""
    detail = str(error) if isinstance(error, UserError) else _first_problem(error)
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, REFUSED)


def _first_problem(error: RequestValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'][1:] or first['loc']))}: {first['msg']}."
