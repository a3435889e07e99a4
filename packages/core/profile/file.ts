import { readDocument, validate, writeDocument } from "../document/mod.ts";
import { PROFILE_VERSION, type Profile } from "./profile.ts";
import { profileSchema } from "./schema.ts";

/** Reads a profile from YAML or JSON. `file` is only named in errors. */
export function parseProfile(text: string, file?: string): Profile {
  return readDocument(text, file, profileSchema(), PROFILE_VERSION);
}

/** Writes a profile: as JSON if `file` ends in `.json`, else as YAML. One that could not be read back is refused. */
export function formatProfile(profile: Profile, file = "profile.yaml"): string {
  validate(profileSchema(), profile);
  return writeDocument(profile, file);
}
