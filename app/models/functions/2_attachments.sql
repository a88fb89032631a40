-- Whether all of these are the sender's unsent uploads to the conversation. It locks their rows,
-- since the sweeper takes no tenant's lock. The WHERE has only ids, to force the primary key.
CREATE OR REPLACE FUNCTION relay_can_attach(tenant uuid, conversation uuid, sender uuid, ids uuid[])
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN cardinality(ids) = (
        SELECT count(*) FILTER (
            WHERE conversation_id = conversation AND uploader_id = sender
              AND message_id IS NULL AND is_stored AND NOT is_discarded)
        FROM (SELECT * FROM attachments WHERE tenant_id = tenant AND id = ANY(ids) FOR UPDATE) named);
END $$;

CREATE OR REPLACE FUNCTION relay_attachments_json(tenant uuid, ids uuid[]) RETURNS json
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN (
        SELECT json_agg(json_build_object(
            'id', id, 'name', name, 'size', size, 'contentType', content_type,
            'width', width, 'height', height) ORDER BY array_position(ids, id))
        FROM attachments WHERE tenant_id = tenant AND id = ANY(ids) AND NOT is_discarded);
END $$;
