from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from catalog.domain.limits import LOCKOUT_MINUTES, WRONG_PASSWORDS

PASSWORD = "a long enough phrase"


def test_tries_during_a_lockout_do_not_prolong_it(client, db, settings, monkeypatch):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    User.objects.create_user("ada", password=PASSWORD, is_staff=True)
    start = timezone.now()

    def log_in(password, minute):
        for clock in ("django.utils.timezone.now", "axes.handlers.proxy.now"):
            monkeypatch.setattr(clock, lambda: start + timedelta(minutes=minute))
        return client.post("/admin/login/", {"username": "ada", "password": password}).status_code

    for _ in range(WRONG_PASSWORDS):
        log_in("wrong", 0)
    assert [log_in(password, LOCKOUT_MINUTES - 1) for password in ("wrong", PASSWORD)] == [429, 429]
    assert log_in(PASSWORD, LOCKOUT_MINUTES + 1) == 302
