import pytest

from rig.callers import Tenant


@pytest.mark.parametrize("is_analysed", [False, True])
def test_the_first_sends_to_a_new_database_do_not_each_read_the_whole_tenant(
    own_deployment, is_analysed
):
    with own_deployment.instance() as web:
        tenant = Tenant(web.url, own_deployment.admin_key)
        tenant.group("general", "ada")
    if is_analysed:
        own_deployment.sql("VACUUM ANALYZE")

    [(entries_read,)] = own_deployment.sql(
        """
        SELECT relay_send(tenant_id, relay_head(tenant_id), json_agg(json_build_object(
            'sender', id, 'ref_kind', 'slug', 'ref', 'general', 'client_id', n,
            'request_hash', '', 'body', n)))
        FROM users, generate_series(1, 100) AS n GROUP BY tenant_id;
        SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid))
               + pg_stat_get_xact_tuples_returned('messages'::regclass)
        FROM pg_index WHERE indrelid = 'messages'::regclass
        """
    )

    assert own_deployment.sql("SELECT count(*) FROM messages") == [(100,)]
    assert entries_read <= 100
