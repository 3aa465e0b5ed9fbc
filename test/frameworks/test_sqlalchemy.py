"""SQLAlchemy with pgvector's type, and the revision that Alembic makes from the manual's table."""

import runpy
import sys
from typing import Any

import sqlalchemy as sa
from harness import DOCS, LIMIT, FrameworkTest, recipe


class SQLAlchemy(FrameworkTest):
    docs: Any
    engine: Any

    @classmethod
    def alembic(cls, *arguments: str) -> str:
        return cls.command(sys.executable, "-m", "alembic", *arguments)

    @classmethod
    def edit(cls, name: str, old: str, new: str) -> None:
        file = cls.project / name
        file.write_text(file.read_text().replace(old, new))

    @classmethod
    def load(cls) -> None:
        url = "postgresql+psycopg://"
        models = cls.project / "models.py"
        models.write_text(recipe("SQLAlchemy and Alembic"))
        cls.alembic("init", "migrations")
        cls.edit("alembic.ini", "driver://user:pass@localhost/dbname", url)
        cls.edit(
            "migrations/env.py",
            "target_metadata = None",
            "from models import metadata as target_metadata",
        )
        cls.edit(
            "migrations/script.py.mako", "import op\n", "import op\nimport pgvector.sqlalchemy\n"
        )
        cls.alembic("revision", "--autogenerate")
        cls.alembic("upgrade", "head")

        cls.docs = runpy.run_path(str(models))["docs"]
        cls.engine = sa.create_engine(url)
        cls.addClassCleanup(cls.engine.dispose)
        with cls.engine.begin() as db:
            rows = [{name: getattr(d, name) for name in cls.docs.c.keys()} for d in DOCS]  # noqa: SIM118
            db.execute(cls.docs.insert(), rows)

    def search(self, condition: Any, query: list[float]) -> list[int]:
        distance = self.docs.c.embedding.cosine_distance(query)
        # A commit keeps the statements that psycopg has prepared.
        with self.engine.begin() as db:
            statement = sa.select(self.docs.c.id).where(condition).order_by(distance).limit(LIMIT)
            return list(db.scalars(statement))

    def test_filters(self) -> None:
        c = self.docs.c
        self.check(
            [
                (c.tenant == 7, lambda d: d.tenant == 7),
                (c.tenant.between(7, 8), lambda d: 7 <= d.tenant <= 8),
                (c.tenant.in_([7, 500]), lambda d: d.tenant == 7),
                (c.tenant.not_in(range(49)), lambda d: d.tenant == 49),
                (c.tenant.is_not_distinct_from(7), lambda d: d.tenant == 7),
                (c.kind.startswith("kind04"), lambda d: d.kind == "kind04"),
                (sa.any_(c.tags) == "tag5", lambda d: "tag5" in d.tags),
                (c.tags.overlap(["tag5", "none"]), lambda d: "tag5" in d.tags),
                (c.tags.contains(["tag5", "all"]), lambda d: "tag5" in d.tags),
                (c.meta.contains({"city": "city3"}), lambda d: d.city == "city3"),
                (c.meta.has_key("award"), lambda d: d.award),
                (c.meta["city"].astext == "city3", lambda d: d.city == "city3"),
                (c.meta["place"]["city"].as_string() == "city3", lambda d: d.city == "city3"),
                (c.meta["place", "city"].astext == "city3", lambda d: d.city == "city3"),
                (c.meta["year"].as_integer() > 2022, lambda d: d.year > 2022),
                (
                    c.meta.path_match(
                        sa.cast('$.city == "city3"', sa.dialects.postgresql.JSONPATH)
                    ),
                    lambda d: d.city == "city3",
                ),
                (
                    ~((c.tenant != 7) & (c.kind != "kind04")),
                    lambda d: d.tenant == 7 or d.kind == "kind04",
                ),
            ],
            [(c.kind.icontains("D0"), lambda d: "d0" in d.kind)],
        )

    def test_prepared_statement(self) -> None:
        """psycopg prepares a statement at its sixth use; five later, its plan may be generic."""
        year = self.docs.c.meta["year"].as_integer()
        self.check([(year > 2022, lambda d: d.year > 2022)] * 14)

    def test_autogenerate_keeps_the_index(self) -> None:
        self.assertIn("No new upgrade operations", self.alembic("check"))
