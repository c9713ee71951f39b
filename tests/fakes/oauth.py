"""An OAuth 2.1 authorisation server in front of another handler. The user agrees at once, unless `agrees` is off."""

from base64 import urlsafe_b64encode
from hashlib import sha256
from urllib.parse import parse_qsl, urlencode

from tests.fakes.server import Response


class Guarded:
    def __init__(self, handle):
        self.agrees = True
        self.access = self.refresh = self._challenge = None
        self.revoked = []
        self._handle = handle
        self._issued = 0

    def __call__(self, received):
        root, form = f"http://{received.headers['host']}", dict(parse_qsl(received.body.decode()))
        match received.path:
            case "/.well-known/oauth-protected-resource/mcp":
                return {"resource": f"{root}/mcp", "authorization_servers": [root]}
            case "/.well-known/oauth-authorization-server":
                paths = {"authorization": "authorize", "token": "token", "registration": "register"}
                endpoints = {f"{name}_endpoint": f"{root}/{path}" for name, path in paths.items()}
                offers = {"response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}
                return {"issuer": root, "revocation_endpoint": f"{root}/revoke"} | endpoints | offers
            case "/register":
                return Response(received.json | {"client_id": "client-1"}, 201)
            case "/authorize":
                self._challenge = received.query["code_challenge"]
                outcome = {"code": "code-1"} if self.agrees else {"error": "access_denied"}
                back = f"{received.query['redirect_uri']}?{urlencode(outcome | {'state': received.query['state']})}"
                return Response(status=302, headers={"Location": back})
            case "/token":
                return self._tokens(form)
            case "/revoke":
                self.revoked.append(form["token"])
                return {}
        if self.access and received.headers.get("authorization") == f"Bearer {self.access}":
            return self._handle(received)
        where = f'Bearer resource_metadata="{root}/.well-known/oauth-protected-resource/mcp"'
        return Response(status=401, headers={"WWW-Authenticate": where})

    def _tokens(self, form):
        proof = urlsafe_b64encode(sha256(form.get("code_verifier", "").encode()).digest()).decode().rstrip("=")
        if proof != self._challenge and form.get("refresh_token", "") != self.refresh:
            return Response({"error": "invalid_grant"}, 400)
        self._issued += 1
        self.access, self.refresh = f"access-{self._issued}", f"refresh-{self._issued}"
        return {"access_token": self.access, "refresh_token": self.refresh, "token_type": "Bearer", "expires_in": 3600}
