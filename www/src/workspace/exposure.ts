// What an edit of an encrypted file would newly show. It compares two files that the engine encrypted, so it holds
// for any format and any rule.

const ENVELOPE = /ENC\[AES256_GCM,[^\]]*\]/g;
const TIMESTAMP = /^"?(sops_)?lastmodified"?\s*[:=]\s*"?\d{4}-\d\d-\d\dT[\d:]{8}Z"?$/;
/** A line that shows at most a key: its value is encrypted, or lies on the lines below. */
const KEY_ALONE = /^(- |[#;] ?)*("?(?<key>[\w./-]+)"?\s*[:=]\s*)?("?\0"?( #\0)?|[[\]{}])?$/;
/** So many characters in a row of a secret value make a key secret too. */
const RUN = 4;

function clearLines(encrypted: string): string[] {
  const lines = encrypted.replace(ENVELOPE, "\0").split("\n");
  return lines.map((line) => line.trim().replace(/,$/, "")).filter((line) => !TIMESTAMP.test(line));
}

/** The lines of `after` that show text which `before` does not. `decrypted` is the clear text of `before`. */
export function exposedLines(before: string, decrypted: string, after: string): string[] {
  const known = new Set(clearLines(before));
  const shown = [...known].join("\n");
  const isSecret = (run: string) => decrypted.includes(run) && !shown.includes(run);
  const quotesSecret = (key: string) =>
    Array.from({ length: key.length - RUN + 1 }, (_, start) => key.slice(start, start + RUN)).some(isSecret);
  const exposes = (line: string) => {
    const match = KEY_ALONE.exec(line);
    // Without an encrypted value, a comment sign means that the rest is in clear text.
    return (
      !match || (/^(- )*[#;]/.test(line) && !/^(- )*[#;] ?\0$/.test(line)) || quotesSecret(match.groups?.key ?? "")
    );
  };
  const added = new Set(clearLines(after).filter((line) => !known.has(line)));
  return [...added].filter(exposes).map((line) => line.replaceAll("\0", "…"));
}
