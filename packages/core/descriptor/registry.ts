import { create, createFileRegistry, type FileRegistry } from "@bufbuild/protobuf";
import {
  FileDescriptorSetSchema,
  FieldDescriptorProto_Label as Label,
  FieldDescriptorProto_Type as Type,
} from "@bufbuild/protobuf/wkt";
import { lookUp } from "../collections.ts";
import { camelCase, type MessageSpec, type ScalarType, type SchemaTable } from "../config/mod.ts";

const SCALARS: Record<ScalarType, Type> = {
  string: Type.STRING,
  bytes: Type.BYTES,
  bool: Type.BOOL,
  int32: Type.INT32,
  uint32: Type.UINT32,
  int64: Type.INT64,
  uint64: Type.UINT64,
  float: Type.FLOAT,
  double: Type.DOUBLE,
};

function typeOf(type: string, tables: readonly SchemaTable[]): { type: Type; typeName?: string } {
  const scalar = lookUp(SCALARS, type);
  if (scalar) return { type: scalar };
  const owner = tables.find(({ enums, messages }) => lookUp(enums, type) ?? lookUp(messages, type));
  if (!owner) throw new TypeError(`Cannot find the type "${type}" in the schema tables`);
  return { type: lookUp(owner.enums, type) ? Type.ENUM : Type.MESSAGE, typeName: `.${owner.package}.${type}` };
}

function describeMessage(scope: string, name: string, spec: MessageSpec, tables: readonly SchemaTable[]) {
  const fields = Object.entries(spec);
  const oneofs = [...new Set(fields.flatMap(([, [, , form]]) => form?.oneof ?? []))];
  const entryName = (field: string) => `${camelCase(`_${field}`)}Entry`;
  const single = (field: string, number: number) => ({
    name: field,
    jsonName: camelCase(field),
    number,
    label: Label.OPTIONAL,
  });
  return {
    name,
    oneofDecl: oneofs.map((oneof) => ({ name: oneof })),
    field: fields.map(([field, [number, type, form]]) => ({
      ...single(field, number),
      ...(form?.key ? { type: Type.MESSAGE, typeName: `.${scope}.${name}.${entryName(field)}` } : typeOf(type, tables)),
      ...((form?.list || form?.key) && { label: Label.REPEATED }),
      ...(form?.oneof && { oneofIndex: oneofs.indexOf(form.oneof) }),
    })),
    // On the wire a map is a list of messages with a key and a value.
    nestedType: fields.flatMap(([field, [, type, form]]) => {
      if (!form?.key) return [];
      const members = [
        { ...single("key", 1), ...typeOf(form.key, tables) },
        { ...single("value", 2), ...typeOf(type, tables) },
      ];
      return [{ name: entryName(field), options: { mapEntry: true }, field: members }];
    }),
  };
}

/** A registry of the tables' types, named `package.Name`. A table may use the types of those before it. */
export function createSchemaRegistry(...tables: SchemaTable[]): FileRegistry {
  const file = tables.map((table, index) => ({
    name: `${index}.proto`,
    package: table.package,
    syntax: "proto3",
    dependency: tables.slice(0, index).map((_, earlier) => `${earlier}.proto`),
    enumType: Object.entries(table.enums).map(([name, values]) => ({
      name,
      value: values.map((value, number) => ({ name: value, number })),
    })),
    messageType: Object.entries(table.messages).map(([name, spec]) =>
      describeMessage(table.package, name, spec, tables),
    ),
  }));
  return createFileRegistry(create(FileDescriptorSetSchema, { file }));
}
