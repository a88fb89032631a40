"""The search index, and the triggers that keep it true to the messages."""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.execute("""
        -- Truncating it would take a lock that stalls every send.
        CREATE TABLE search_backlog (
            tenant_id uuid NOT NULL,
            id uuid NOT NULL,
            PRIMARY KEY (id, tenant_id)
        ) WITH (vacuum_truncate = false);

        -- A search is planned from statistics, so they must soon learn of a new tenant.
        CREATE TABLE search_entries (
            tenant_id uuid NOT NULL,
            id uuid NOT NULL,
            conversation_id uuid NOT NULL,
            words tsvector NOT NULL,
            PRIMARY KEY (tenant_id, id)
        ) WITH (autovacuum_analyze_scale_factor = 0.02);
        CREATE INDEX search_by_conversation ON search_entries (tenant_id, conversation_id);
        -- Every search reads the whole pending list, so it is a quarter of the usual size.
        CREATE INDEX search_by_word ON search_entries USING gin (words)
            WITH (gin_pending_list_limit = 1024);

        CREATE FUNCTION relay_search_queue() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            INSERT INTO search_backlog (tenant_id, id) VALUES (NEW.tenant_id, NEW.id);
            RETURN NULL;
        END $$;

        -- The order matters. If the indexer has this message in hand, the first statement waits
        -- for its commit, and the second then sees the entry that it made.
        CREATE FUNCTION relay_search_forget() RETURNS trigger
        LANGUAGE plpgsql SET enable_seqscan = off AS $$
        BEGIN
            DELETE FROM search_backlog WHERE tenant_id = OLD.tenant_id AND id = OLD.id;
            -- Asking for an order keeps a plan that was made on an empty table to the primary key.
            DELETE FROM search_entries WHERE ctid = (
                SELECT ctid FROM search_entries
                WHERE tenant_id = OLD.tenant_id AND id BETWEEN OLD.id AND OLD.id ORDER BY id);
            IF TG_OP = 'UPDATE' AND NEW.body IS NOT NULL THEN
                INSERT INTO search_backlog (tenant_id, id) VALUES (NEW.tenant_id, NEW.id);
            END IF;
            RETURN NULL;
        END $$;

        CREATE TRIGGER search_queue AFTER INSERT ON messages
            FOR EACH ROW WHEN (NEW.body IS NOT NULL) EXECUTE FUNCTION relay_search_queue();
        CREATE TRIGGER search_forget AFTER DELETE ON messages
            FOR EACH ROW EXECUTE FUNCTION relay_search_forget();
        CREATE TRIGGER search_renew AFTER UPDATE OF body, sender_id, conversation_id ON messages
            FOR EACH ROW WHEN ((OLD.body, OLD.sender_id, OLD.conversation_id)
                IS DISTINCT FROM (NEW.body, NEW.sender_id, NEW.conversation_id))
            EXECUTE FUNCTION relay_search_forget();

        INSERT INTO search_backlog (tenant_id, id)
        SELECT tenant_id, id FROM messages WHERE body IS NOT NULL;
    """)
