"""Django's admin, whose sessions end after a few requests. Arguments: a folder, a port and the editor's password."""

import socketserver
import sys
from pathlib import Path
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application

REQUESTS_PER_SESSION = 9
urlpatterns = []


class Server(socketserver.ThreadingMixIn, WSGIServer):
    def server_bind(self):
        # The base class would look up this machine's name.
        socketserver.TCPServer.server_bind(self)
        self.server_name, self.server_port = self.server_address
        self.setup_environ()


class Handler(WSGIRequestHandler):
    def log_message(self, *_):
        pass


def main(folder, port, password):
    apps = ("admin", "auth", "contenttypes", "sessions", "messages")
    processors = ["django.contrib.auth.context_processors.auth", "django.template.context_processors.request"]
    engine = {"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}
    settings.configure(
        SECRET_KEY="only for this test",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "site.db"}},
        INSTALLED_APPS=[f"django.contrib.{app}" for app in apps],
        TEMPLATES=[engine | {"OPTIONS": {"context_processors": processors}}],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
        ],
    )
    application = get_wsgi_application()

    from django.contrib import admin
    from django.contrib.auth.models import Group, User
    from django.contrib.sessions.models import Session
    from django.urls import path

    call_command("migrate", verbosity=0)
    User.objects.create_superuser("editor", password=password)
    Group.objects.bulk_create(Group(name=f"Circle {number}") for number in range(1, 7))
    admin.site.site_url = "/admin/logout/"
    urlpatterns.append(path("admin/", admin.site.urls))
    age = 0

    def expiring(environ, start_response):
        nonlocal age
        with (folder / "requests").open("a") as log:
            print(environ["REQUEST_METHOD"], environ["PATH_INFO"], file=log)
        age = 0 if environ["REQUEST_METHOD"] == "POST" else age + 1
        if age == REQUESTS_PER_SESSION:
            Session.objects.all().delete()
        return application(environ, start_response)

    server = Server(("127.0.0.1", port), Handler)
    server.set_app(expiring)
    server.serve_forever()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
