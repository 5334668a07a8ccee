"""What PostgreSQL reads for a participant, even before it has gathered statistics."""

from sqlalchemy import text

from phasepanel.db.tables import replace_rows
from phasepanel.survey.stimuli import paths_for_code
from tests.support.studies import add_study
from tests.survey.readers import Reader, rows

SEARCHES = text("SELECT sum(idx_scan) FROM pg_stat_xact_user_tables")


def test_checking_versions_does_not_search_through_the_whole_study(postgres_store):
    design = {"further_readers": True}
    study = add_study(postgres_store, procedures=12, status="open", design=design)
    reader, *_ = [Reader(postgres_store, study) for _ in range(150)]

    with postgres_store.read() as session:
        before = session.scalar(SEARCHES)
        paths_for_code(session, slug=study.slug, code=reader.code)
        searches = session.scalar(SEARCHES) - before

    assert 0 < searches < 4 * 34


def test_rows_that_a_restore_copies_come_with_statistics(store, postgres_store):
    add_study(store, procedures=2)

    with store.read() as source, postgres_store.write() as target:
        replace_rows(source=source.connection(), target=target.connection())

    known = text("SELECT reltuples FROM pg_class WHERE relname = 'items'")
    assert rows(postgres_store, known) == [34]
