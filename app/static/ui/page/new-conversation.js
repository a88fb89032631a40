import { problemLine, requestButton, showDialog } from "../parts/dialog.js";
import { h, setText } from "../parts/dom.js";
import { MAX_TITLE_CHARACTERS } from "../state/titles.js";
import { PeoplePicker } from "./people-picker.js";
import { currentPlace, linkTo } from "./route.js";

/**
 * One person and no name make a direct conversation. Anything else makes a group.
 * @param {Element} parent
 * @param {import("../../client/types.js").Me} me
 * @param {import("./tenants.js").Tenants} tenants
 */
export function showNewConversation(parent, me, tenants) {
  const tenantField = field("Tenant", "Tenant's slug");
  tenantField.value = me.tenant ?? currentPlace()?.tenant ?? "";
  const tenant = () => tenantField.value.toLowerCase().match(/^\s*([\w-]+)\s*$/)?.[1] ?? "";
  const titleField = field("Group name", "Group name (optional)");
  const title = () => titleField.value.toWellFormed().trim();
  const picker = new PeoplePicker({
    client: () => (tenant() ? tenants.client(tenant()) : null),
    isOffered: (id) => id !== me.id,
    onChange: render,
  });
  const isDirect = () => picker.chosen.size <= 1 && !title();
  const problem = problemLine();
  const start = requestButton({ class: "button primary" }, "", problem, create);

  async function create() {
    const memberIds = [...picker.chosen.keys()];
    const names = [me, ...picker.chosen.values()].map(({ id, name }) => name ?? id);
    const fromNames = [...names.join(", ")].slice(0, MAX_TITLE_CHARACTERS).join("");
    const relay = tenants.client(tenant());
    const { id } = await relay.createConversation(
      isDirect() ? { kind: "direct", memberIds } : { title: title() || fromNames, memberIds },
    );
    dialog.close();
    location.assign(linkTo({ tenant: tenant(), id }));
  }

  function render() {
    setText(start, isDirect() ? "Start conversation" : "Create group");
    start.disabled = !tenant() || (!picker.chosen.size && !title());
  }

  tenantField.addEventListener("input", () => picker.restart());
  titleField.addEventListener("input", render);
  titleField.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) start.click();
  });
  render();
  const dialog = showDialog(
    parent,
    "New conversation",
    me.tenant === null && tenantField,
    picker.element,
    titleField,
    problem,
    h("div", { class: "actions" }, start),
  );
}

/**
 * @param {string} label
 * @param {string} placeholder
 */
function field(label, placeholder) {
  const limits = { maxlength: MAX_TITLE_CHARACTERS, autocomplete: "off" };
  return h("input", { class: "field", dir: "auto", "aria-label": label, placeholder, ...limits });
}
