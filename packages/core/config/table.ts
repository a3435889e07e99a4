/** The protobuf scalar types that Triton's messages use. */
export type ScalarType = "string" | "bytes" | "bool" | "int32" | "uint32" | "int64" | "uint64" | "float" | "double";

/** A field: its number, then a scalar type or the name of an enum or message. A field with a `key` type is a map. */
export type FieldSpec = readonly [
  number: number,
  type: string,
  form?: { list?: true; key?: ScalarType; oneof?: string },
];

/** A message's fields, by name. */
export type MessageSpec = Readonly<Record<string, FieldSpec>>;

/** Protobuf (proto3) declarations as data. An enum lists its names in order, from 0. Names are flat. */
export interface SchemaTable {
  readonly package: string;
  readonly enums: Readonly<Record<string, readonly string[]>>;
  readonly messages: Readonly<Record<string, MessageSpec>>;
}

/** One value of the named type. Enums are names, and 64-bit integers are numbers. */
export type ValueOf<Table extends SchemaTable, Type> = Type extends "string"
  ? string
  : Type extends "bytes"
    ? Uint8Array
    : Type extends "bool"
      ? boolean
      : Type extends ScalarType
        ? number
        : Type extends keyof Table["enums"]
          ? Table["enums"][Type][number]
          : Type extends keyof Table["messages"]
            ? MessageOf<Table, Table["messages"][Type]>
            : never;

type FieldOf<Table extends SchemaTable, Field extends FieldSpec> = Field[2] extends { list: true }
  ? ValueOf<Table, Field[1]>[]
  : Field[2] extends { key: infer Key }
    ? Map<ValueOf<Table, Key>, ValueOf<Table, Field[1]>>
    : ValueOf<Table, Field[1]>;

type MayBeAbsent<Table extends SchemaTable, Field extends FieldSpec> = Field[2] extends { list: true } | { key: string }
  ? false
  : Field[2] extends { oneof: string }
    ? true
    : Field[1] extends keyof Table["messages"]
      ? true
      : false;

type MessageOf<Table extends SchemaTable, Spec extends MessageSpec> = {
  -readonly [K in keyof Spec as MayBeAbsent<Table, Spec[K]> extends true ? never : K]: FieldOf<Table, Spec[K]>;
} & {
  -readonly [K in keyof Spec as MayBeAbsent<Table, Spec[K]> extends true ? K : never]?: FieldOf<Table, Spec[K]>;
};

/** A field's name as protobuf's JSON writes it. */
export function camelCase(name: string): string {
  return name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}
