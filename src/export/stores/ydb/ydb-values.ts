import {
  type DescMessage,
  fromBinary,
  type MessageInitShape,
  type MessageShape,
} from '@bufbuild/protobuf';
import type { Operation } from '@ydbjs/api/operation';
import {
  type Type,
  Type_PrimitiveTypeId,
  type TypedValueSchema,
  type TypeSchema,
  type ValueSchema,
} from '@ydbjs/api/value';
import type { Value } from '../../table/rows.js';

export type Cell = MessageInitShape<typeof ValueSchema>;
export type TypedValue = MessageInitShape<typeof TypedValueSchema>;

export interface Member {
  readonly name: string;
  /** As in YQL. */
  readonly type: string;
  readonly isOptional: boolean;
}

const ENCODERS: Record<string, (value: NonNullable<Value>) => Cell['value']> = {
  Utf8: (value) => ({ case: 'textValue', value: String(value) }),
  String: (value) => ({ case: 'bytesValue', value: Buffer.from(String(value)) }),
  Bool: (value) => ({ case: 'boolValue', value: value !== 0 }),
  Int32: (value) => ({ case: 'int32Value', value: Number(value) }),
  Uint32: (value) => ({ case: 'uint32Value', value: Number(value) }),
  Int64: (value) => ({ case: 'int64Value', value: BigInt(value) }),
  Uint64: (value) => ({ case: 'uint64Value', value: BigInt(value) }),
  Float: (value) => ({ case: 'floatValue', value: Number(value) }),
  Double: (value) => ({ case: 'doubleValue', value: Number(value) }),
  Timestamp: (milliseconds) => ({ case: 'uint64Value', value: 1000n * BigInt(milliseconds) }),
};

const NULL: Cell = { value: { case: 'nullFlagValue', value: 0 } };

export function cellOf(type: string, value: Value): Cell {
  return value === null ? NULL : { value: ENCODERS[type](value) };
}

/** A `List<Struct<…>>`, with each row as the cells of its members. */
export function listOfRows(members: readonly Member[], rows: readonly Cell[][]): TypedValue {
  const struct = {
    members: members.map((member) => ({ name: member.name, type: typeOf(member) })),
  };
  return {
    type: {
      type: { case: 'listType', value: { item: { type: { case: 'structType', value: struct } } } },
    },
    value: { items: rows.map((items) => ({ items })) },
  };
}

function typeOf({ type, isOptional }: Member): MessageInitShape<typeof TypeSchema> {
  const id = Type_PrimitiveTypeId[type.toUpperCase() as keyof typeof Type_PrimitiveTypeId];
  const item = { type: { case: 'typeId', value: id } } as const;
  return isOptional ? { type: { case: 'optionalType', value: { item } } } : item;
}

/** The YQL name of a column's type, optional or not. */
export function nameOfType(described: Type | undefined): string {
  const type = described?.type;
  if (type?.case === 'optionalType') return nameOfType(type.value.item);
  const name = type?.case === 'typeId' ? Type_PrimitiveTypeId[type.value] : String(type?.case);
  return name[0] + name.slice(1).toLowerCase();
}

export function resultOf<Schema extends DescMessage>(
  { result }: Operation,
  schema: Schema,
): MessageShape<Schema> {
  return fromBinary(schema, result?.value ?? new Uint8Array(0));
}
