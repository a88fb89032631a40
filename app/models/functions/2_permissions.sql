-- Whether a closed directory keeps this user to the people they already talk to.
CREATE OR REPLACE FUNCTION relay_is_confined(tenant uuid, actor uuid) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT directory = 'closed' FROM tenants WHERE id = tenant) AND EXISTS (
        SELECT FROM users WHERE tenant_id = tenant AND id = actor AND kind <> 'operator');
END $$;

-- The rules that can race. Every write in a conversation asks here, under the tenant's lock if it
-- stores anything, and so does a conversation's `can`.
--
-- For each of `actions`, which app/chat/permissions.py lists, it gives null or the code of a
-- refusal, which app/chat/gate.py turns into an error. It takes several so that `can` looks the
-- facts up once. `actor` is null for the backend, and `conversation` if there is none.
CREATE OR REPLACE FUNCTION relay_refusals(
    tenant uuid, actor uuid, credential uuid, conversation uuid, actions text[]
) RETURNS text[] LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    has_access boolean := relay_has_access(tenant, actor, credential);
    member_role text;
    action text;
    refusals text[];
BEGIN
    SELECT role INTO member_role FROM conversation_members
    WHERE tenant_id = tenant AND conversation_id = conversation AND user_id = actor;

    FOREACH action IN ARRAY actions LOOP
        -- A subquery here would slow every send. Look a fact up above, or call a function.
        refusals := array_append(refusals, CASE
            WHEN NOT has_access THEN 'ended'
            WHEN action <> 'start' AND conversation IS NULL THEN 'not_found'
            WHEN action <> 'start' AND actor IS NOT NULL AND member_role IS NULL THEN 'not_joined'
            WHEN action IN ('start', 'addMembers') AND relay_is_confined(tenant, actor)
                THEN 'closed_directory'
        END);
    END LOOP;
    RETURN refusals;
END $$;
