-- The members whom a text mentions, in its order; or null.
--
-- `candidates` has a list for each `@`, of the ids that it could mean. The longest id that
-- names a member wins. `OFFSET 0` keeps each look-up a probe: a join might read the whole group.
CREATE OR REPLACE FUNCTION relay_mentioned(tenant uuid, conversation uuid, candidates json)
RETURNS uuid[] LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN (
        SELECT array_agg(id ORDER BY place) FROM (
            SELECT meant.id, min(place) AS place
            FROM json_array_elements(candidates) WITH ORDINALITY AS at_sign (names, place),
            LATERAL (
                SELECT named.id FROM json_array_elements_text(names) AS candidate,
                LATERAL (SELECT id FROM users
                         WHERE tenant_id = tenant AND external_id = candidate OFFSET 0) named
                WHERE EXISTS (
                    SELECT FROM conversation_members WHERE tenant_id = tenant
                    AND conversation_id = conversation AND user_id = named.id OFFSET 0)
                ORDER BY length(candidate) DESC LIMIT 1
            ) meant
            GROUP BY meant.id
        ) each_once);
END $$;

-- Puts a message's mentions where the inbox counts them.
CREATE OR REPLACE FUNCTION relay_record_mentions(m messages) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO mentions (tenant_id, message_id, user_id, conversation_id)
    SELECT m.tenant_id, m.id, mentioned, m.conversation_id
    FROM unnest(m.mentions) AS mentioned WHERE mentioned <> m.sender_id;
END $$;

-- How many unread messages mention a member, up to 1,000, and the newest 100 of them.
CREATE OR REPLACE FUNCTION relay_unread_mentions(member conversation_members)
RETURNS TABLE (mention_count bigint, mention_ids uuid[]) LANGUAGE sql STABLE AS $$
    SELECT count(*), coalesce((array_agg(message_id ORDER BY message_id DESC))[:100], '{}') FROM (
        SELECT message_id FROM mentions
        WHERE tenant_id = member.tenant_id AND user_id = member.user_id
          AND conversation_id = member.conversation_id
          AND message_id > greatest(member.last_read_message_id, member.joined_event_id)
        ORDER BY message_id DESC LIMIT 1000
    ) unread
$$;
