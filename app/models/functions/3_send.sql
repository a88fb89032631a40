-- Stores a batch of sends under one lock and one commit, and returns an outcome for each.
-- Python has validated them: this checks only what can race. A refusal is a status and not an
-- exception, so that it cannot undo its neighbours.
--
-- Plans are cached for the connection's life, and one made while a table was empty would scan it.
CREATE OR REPLACE FUNCTION relay_send(tenant uuid, candidate uuid, batch json) RETURNS json
LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    locked record := relay_lock(tenant);
    head uuid := locked.head;
    stored_at timestamptz := clock_timestamp();
    item record;
    earlier record;
    conversation uuid;
    status text;
    outcomes json[] := '{}';
BEGIN
    IF head IS NULL OR locked.is_disabled THEN
        RETURN NULL;
    END IF;

    FOR item IN SELECT * FROM json_to_recordset(batch) AS sent (
        sender uuid, ref_kind text, ref text, client_id text, request_hash bytea, body text
    ) LOOP
        conversation := relay_resolve(tenant, item.sender, item.ref_kind, item.ref);

        -- The key comes before membership: a message that was delivered must never look failed.
        SELECT id, conversation_id, request_hash INTO earlier FROM messages
        WHERE tenant_id = tenant AND sender_id = item.sender AND client_id = item.client_id;
        IF FOUND THEN
            IF relay_resolve(tenant, NULL, 'id', earlier.conversation_id::text) IS NOT NULL THEN
                status := CASE WHEN earlier.conversation_id = conversation
                                AND earlier.request_hash = item.request_hash
                          THEN 'repeated' ELSE 'conflict' END;
                outcomes := outcomes || json_build_array(status, earlier.id, conversation);
                CONTINUE;
            END IF;
            -- Its conversation is deleted and not yet purged, so the key is free.
            DELETE FROM messages WHERE tenant_id = tenant AND id = earlier.id;
        END IF;

        status := CASE
            WHEN NOT EXISTS (
                SELECT FROM users WHERE tenant_id = tenant AND id = item.sender AND NOT disabled
            ) THEN 'disabled'
            WHEN conversation IS NULL THEN 'not_found'
            WHEN NOT EXISTS (
                SELECT FROM conversation_members WHERE tenant_id = tenant
                AND conversation_id = conversation AND user_id = item.sender
            ) THEN 'not_joined'
            ELSE 'stored' END;
        IF status = 'stored' THEN
            head := relay_next_id(head, candidate);
            INSERT INTO messages (
                tenant_id, id, conversation_id, sender_id, client_id, request_hash, body, created_at
            ) VALUES (
                tenant, head, conversation, item.sender, item.client_id, item.request_hash,
                item.body, stored_at
            );
            INSERT INTO events (
                tenant_id, id, type, conversation_id, to_members, message_id, created_at
            ) VALUES (tenant, head, 'message:new', conversation, true, head, stored_at);
        END IF;
        outcomes := outcomes || json_build_array(status, head, conversation);
    END LOOP;

    RETURN json_build_object('after', locked.head, 'at', stored_at, 'outcomes', outcomes);
END $$;
