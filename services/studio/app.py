"""The page's files, and what every request passes through."""

from flask import Flask, Response, g, request
from werkzeug.exceptions import HTTPException

from plotreel.client import Client
from plotreel.errors import BadInput, explain

from .backend import Backend
from .calls import calls
from .media import media
from .remedies import described
from .sign_in import SignIn
from .views import Document

STATUSES = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "FAILED_PRECONDITION": 409,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; media-src 'self' blob:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def create_app(client: Client, sign_in_rules: SignIn) -> Flask:
    app = Flask(__name__)

    @app.before_request
    def admit() -> None:
        sign_in_rules.check_origin()
        if request.endpoint not in ("page", "static", "sign_in", "sign_out"):
            g.caller = sign_in_rules.caller(request.cookies.get(sign_in_rules.cookie, ""))

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(Exception)
    def fail(error: Exception) -> tuple[Document, int]:
        if isinstance(error, HTTPException):
            return {"error": described(BadInput(error.description or error.name))}, error.code or 400
        known = explain(error)
        return {"error": described(known)}, STATUSES.get(known.code, 500)

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.post("/sign-in")
    def sign_in() -> Response:
        request.max_content_length = 1000
        secret = request.get_data(as_text=True).strip()
        sign_in_rules.caller(secret)
        response = Response(status=204)
        response.set_cookie(sign_in_rules.cookie, secret, httponly=True, samesite="Strict", secure=request.is_secure)
        return response

    @app.post("/sign-out")
    def sign_out() -> Response:
        response = Response(status=204)
        response.delete_cookie(sign_in_rules.cookie)
        # Previews of the footage are in the browser's cache.
        response.headers["Clear-Site-Data"] = '"cache"'
        return response

    @app.get("/session")
    def session() -> Document:
        return {"can_sign_out": sign_in_rules.is_needed(), "is_remote": sign_in_rules.needs_token}

    backend = Backend(client)
    app.register_blueprint(calls(backend))
    app.register_blueprint(media(backend))
    return app
