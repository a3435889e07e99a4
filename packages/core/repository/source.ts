/** A text file in a model's folder. */
export interface SourceFile {
  file: string;
  text: string;
}

/** All that is known of one model before anything is parsed. It is plain JSON. */
export interface ModelSource {
  /** The name of the model's folder. */
  name: string;
  /** The text of its config. Leave it out for a model that has none. */
  text?: string | undefined;
  /** The config's path, for messages. Default: `NAME/config.pbtxt`. */
  file?: string | undefined;
  /** The paths in the model's folder, as in `1/` and `1/model.py`. Without them, nothing that needs files is checked. */
  entries?: string[] | undefined;
  /** The sizes in bytes of the entries whose names stand in the config, such as warm-up data. */
  sizes?: [entry: string, bytes: number][] | undefined;
  /** The model's Python files, which are read as text to find its BLS calls. */
  python?: SourceFile[] | undefined;
  /** Values for the config's `${name}` variables. */
  placeholders?: [name: string, value: string][] | undefined;
  /** False if the backend adds nothing to the config, as under `--disable-auto-complete-config`. Default: true. */
  autoComplete?: boolean | undefined;
  /** The server's release, as in `26.02`. Without it, what depends on the release is a warning at most. */
  tritonVersion?: string | undefined;
  /** Why a file of the model could not be read. */
  unreadable?: { message: string; fix: string } | undefined;
}
