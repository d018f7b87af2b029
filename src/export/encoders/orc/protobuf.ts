import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';

/** A field of a message. One with an undefined value is left out. */
export type ProtoField = (writer: BinaryWriter) => void;

export function message(...fields: ProtoField[]): Uint8Array {
  const writer = new BinaryWriter();
  for (const field of fields) field(writer);
  return writer.finish();
}

function fieldOf<T>(type: WireType, write: (writer: BinaryWriter, value: T) => void) {
  return (number: number, value: T | undefined): ProtoField =>
    (writer) => {
      if (value !== undefined) write(writer.tag(number, type), value);
    };
}

export const unsigned = fieldOf<number>(WireType.Varint, (writer, value) => writer.uint64(value));
export const signed = fieldOf<number | bigint>(WireType.Varint, (writer, value) =>
  writer.sint64(value),
);
export const double = fieldOf<number>(WireType.Bit64, (writer, value) => writer.double(value));
export const text = fieldOf<string>(WireType.LengthDelimited, (writer, value) =>
  writer.string(value),
);
/** Also for a nested message. */
export const bytes = fieldOf<Uint8Array>(WireType.LengthDelimited, (writer, value) =>
  writer.bytes(value),
);
export const packed = fieldOf<readonly number[]>(WireType.LengthDelimited, (writer, values) => {
  writer.fork();
  for (const value of values) writer.uint64(value);
  writer.join();
});

export function repeated(number: number, messages: readonly Uint8Array[]): ProtoField {
  return (writer) => {
    for (const nested of messages) bytes(number, nested)(writer);
  };
}
