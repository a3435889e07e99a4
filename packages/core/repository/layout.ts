import type { ModelConfig } from "../config/mod.ts";

/** The folders directly inside a model's folder, in the order in which Triton looks at them. */
export function subfolders(entries: readonly string[] = []): string[] {
  return [...new Set(entries.flatMap((entry) => /^([^/]+)\//.exec(entry)?.[1] ?? []))].sort();
}

/** The versions that have a folder, highest first. Triton reads a name's leading digits, and skips leading zeros. */
export function existingVersions(entries: readonly string[] | undefined): number[] {
  const versions = subfolders(entries).flatMap((name) => (/^0./.test(name) ? [] : [Number.parseInt(name, 10)]));
  return [...new Set(versions.filter((version) => !Number.isNaN(version)))].sort((a, b) => b - a);
}

/** The versions that the policy picks among those that exist, highest first. */
export function versionsToLoad({ version_policy: policy }: ModelConfig, existing: number[]): number[] {
  if (policy?.specific) return existing.filter((version) => policy.specific?.versions.includes(version));
  return existing.slice(0, policy?.latest?.num_versions);
}

/** A folder such as `01` or `v1`, which was meant as a version and which Triton ignores. */
export function misnamedVersion(entries: readonly string[] | undefined): string | undefined {
  return subfolders(entries).find((name) => /^(0|v|version[-_]?)\d+$/i.test(name));
}
