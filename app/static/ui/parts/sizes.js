const UNITS = ["kB", "MB", "GB"];
const number = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 }).format;

/** @param {number} bytes */
export function fileSize(bytes) {
  const unit = UNITS.findLastIndex((_, index) => bytes >= 1000 ** (index + 1));
  if (unit < 0) return bytes === 1 ? "1 byte" : `${bytes} bytes`;
  return `${number(bytes / 1000 ** (unit + 1))} ${UNITS[unit]}`;
}
