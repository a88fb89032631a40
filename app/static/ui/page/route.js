/** The open conversation is in the address, so that Back, reloading and links all work. */

/** @typedef {{ tenant: string, id: string }} Place */

/** @param {Place} place */
export function linkTo({ tenant, id }) {
  return `#/${tenant}/${id}`;
}

/** @returns {Place | null} */
export function currentPlace() {
  const [, tenant, id] = location.hash.match(/^#\/([\w-]+)\/([\w-]+)$/) ?? [];
  return id ? { tenant, id } : null;
}
