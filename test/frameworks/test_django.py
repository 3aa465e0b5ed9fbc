"""Django with pgvector's field, and the migration that it makes from the manual's models."""

import os
import sys
from typing import Any

import django
import django.conf
from django.apps import apps
from django.core.management import call_command
from django.db.models import Exists, IntegerField, OuterRef, Q
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from harness import DOCS, LIMIT, Case, FrameworkTest, recipe
from pgvector.django import CosineDistance

IN_INDEX: list[Case] = [
    (Q(), lambda d: True),
    (Q(kind="kind04"), lambda d: d.kind == "kind04"),
    (Q(kind__in=["kind04", "kind05"]), lambda d: d.kind in ("kind04", "kind05")),
    (Q(kind__startswith="kind04"), lambda d: d.kind == "kind04"),
    (Q(starred=True), lambda d: d.starred),
    (Q(owner__isnull=True), lambda d: d.owner is None),
    (~Q(owner="ann"), lambda d: d.owner != "ann"),
    (Q(tags__contains=["all", "tag5"]), lambda d: "tag5" in d.tags),
    (Q(tags__contained_by=["all", "tag5"]), lambda d: "tag5" in d.tags),
    (Q(tags__overlap=["none", "tag5"]), lambda d: "tag5" in d.tags),
    (Q(meta__city="city3"), lambda d: d.city == "city3"),
    (Q(meta__city__in=["city3", "none"]), lambda d: d.city == "city3"),
    (Q(meta__place__city="city3"), lambda d: d.city == "city3"),
    (Q(meta__tags__contains=["tag5"]), lambda d: "tag5" in d.tags),
    (Q(meta__contains={"tenant": 7}), lambda d: d.tenant == 7),
    (Q(meta__has_key="award"), lambda d: d.award),
    (Q(meta__has_keys=["award", "city"]), lambda d: d.award),
    (Q(meta__has_any_keys=["award", "none"]), lambda d: d.award),
    (Q(meta__award__isnull=False), lambda d: d.award),
    (Q(year__gt=2022), lambda d: d.year > 2022),
    (Q(year__range=(1990, 1991)), lambda d: 1990 <= d.year <= 1991),
    (Q(tenant=7) | Q(starred=True), lambda d: d.tenant == 7 or d.starred),
    (Q(starred=True) ^ Q(kind="kind04"), lambda d: d.starred != (d.kind == "kind04")),
]

# The planner may well prefer the B-tree that a foreign key has.
ANYWHERE: list[Case] = [
    (Q(tenant=7), lambda d: d.tenant == 7),
    (Q(tenant__name="tenant7"), lambda d: d.tenant == 7),
    (Q(tenant__name__endswith="7"), lambda d: d.tenant % 10 == 7),
    (Q(kind__iexact="KIND04"), lambda d: d.kind == "kind04"),
    (Q(kind__contains="d0"), lambda d: "d0" in d.kind),
    (Q(kind__regex="0$"), lambda d: d.kind.endswith("0")),
    (Q(tags__1="tag5"), lambda d: d.tags[1] == "tag5"),
    (Q(meta__year__gt=2022), lambda d: d.year > 2022),
]


class Django(FrameworkTest):
    docs: Any
    tenants: Any

    @classmethod
    def load(cls) -> None:
        app = cls.project / "library"
        app.mkdir()
        (app / "__init__.py").touch()
        (app / "models.py").write_text(recipe("Django"))
        sys.path.append(str(cls.project))
        database = {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]}
        django.conf.settings.configure(
            DATABASES={"default": database},
            INSTALLED_APPS=["django.contrib.postgres", "library"],
            DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
        )
        django.setup()
        call_command("makemigrations", "library", verbosity=0)
        call_command("migrate", verbosity=0)

        doc, tenant = apps.get_model("library.Doc"), apps.get_model("library.Tenant")
        cls.docs, cls.tenants = doc.objects, tenant.objects
        cls.tenants.bulk_create(tenant(n, f"tenant{n}") for n in range(50))
        cls.docs.bulk_create(
            doc(d.id, d.embedding, d.tenant, d.kind, d.starred, d.owner, d.tags, d.meta)
            for d in DOCS
        )

    def search(self, condition: Any, query: list[float]) -> list[int]:
        rows = self.docs.alias(year=Cast(KT("meta__year"), IntegerField())).filter(condition)
        return [row.id for row in rows.order_by(CosineDistance("embedding", query))[:LIMIT]]

    def test_filters(self) -> None:
        self.check(IN_INDEX, ANYWHERE)

    def test_related_rows(self) -> None:
        half = self.tenants.filter(name__regex="[0-4]$")
        conditions = [
            Q(tenant__name__regex="[0-4]$"),
            Q(tenant__in=half),
            Exists(half.filter(id=OuterRef("tenant"))),
        ]
        self.check([(condition, lambda d: d.tenant % 10 < 5) for condition in conditions])

    def test_no_further_migration(self) -> None:
        try:
            call_command("makemigrations", check=True)
        except SystemExit:
            self.fail("the models differ from the migration")
