import { ByteWriter } from '../../../bytes/byte-writer.js';
import type { Group } from '../columnar/column.js';
import type { FilledColumn } from '../columnar/columnar-encoder.js';
import type { Compress } from '../columnar/compression.js';
import { type Bound, lowerBound, textExtreme, upperBound } from '../columnar/statistics.js';
import { writeDefinitionLevels, writeIds } from './hybrid.js';
import { plainNumber, writeDictionary, writeEntry, writeNumbers } from './plain.js';
import {
  DataPageHeader,
  DictionaryPageHeader,
  PageHeader,
  Statistics,
  type Struct,
  serialize,
} from './thrift.js';

const [PLAIN, RLE, RLE_DICTIONARY] = [0, 3, 8];
const [DATA_PAGE, DICTIONARY_PAGE] = [0, 2];

/** One column of one row group. Its bytes are its dictionary's page, if it has one, and its data pages. */
export interface ParquetChunk {
  readonly encodings: readonly number[];
  readonly dictionaryLength: number;
  readonly uncompressedLength: number;
  readonly statistics: Struct;
}

/** The page in hand, before compression. */
const page = new ByteWriter();

export function writeColumnChunk(
  column: FilledColumn,
  out: ByteWriter,
  compress: Compress,
): ParquetChunk {
  const start = out.length;
  let uncompressedLength = 0;
  const endPage = (fields: Parameters<typeof PageHeader>[0]) => {
    const body = compress(page.view());
    const header = serialize(
      PageHeader({
        ...fields,
        uncompressed_page_size: page.length,
        compressed_page_size: body.length,
      }),
    );
    out.addBytes(header);
    out.addBytes(body);
    uncompressedLength += header.length + page.length;
    page.length = 0;
  };

  const dictionary =
    column.type === 'string' && column.isDictionaryWorthwhile ? column.dictionary : undefined;
  if (dictionary) {
    writeDictionary(page, dictionary);
    endPage({
      type: DICTIONARY_PAGE,
      dictionary_page_header: DictionaryPageHeader({
        num_values: dictionary.size,
        encoding: PLAIN,
      }),
    });
  }
  const dictionaryLength = out.length - start;
  const encoding = dictionary ? RLE_DICTIONARY : PLAIN;
  for (const [index, group] of column.groups.entries()) {
    writeDefinitionLevels(page, column.nulls, index, group);
    writeValues(column, group, dictionary !== undefined);
    endPage({
      type: DATA_PAGE,
      data_page_header: DataPageHeader({
        num_values: group.rows,
        encoding,
        definition_level_encoding: RLE,
        repetition_level_encoding: RLE,
      }),
    });
  }
  const encodings = [...new Set([PLAIN, RLE, encoding])];
  return { encodings, dictionaryLength, uncompressedLength, statistics: statisticsOf(column) };
}

function writeValues(column: FilledColumn, group: Group, hasDictionary: boolean): void {
  if (column.type !== 'string') writeNumbers(page, column, group.from, group.to);
  else if (hasDictionary) writeIds(page, column.ids, group, column.dictionary.size);
  else
    for (let i = group.from; i < group.to; i++) writeEntry(page, column.dictionary, column.ids[i]);
}

function statisticsOf(column: FilledColumn): Struct {
  const nulls = BigInt(column.rows - column.count);
  if (column.count === 0) return Statistics({ null_count: nulls });
  const [least, greatest] = boundsOf(column);
  return Statistics({
    null_count: nulls,
    max_value: greatest.bytes,
    min_value: least.bytes,
    is_max_value_exact: greatest.isExact,
    is_min_value_exact: least.isExact,
  });
}

function boundsOf(column: FilledColumn): [Bound, Bound] {
  if (column.type === 'string') {
    const [least, greatest] = column.dictionary.extremes().map(textExtreme);
    return [lowerBound(least), upperBound(greatest)];
  }
  const { minimum, maximum } = column.statisticsOf({
    from: 0,
    to: column.count,
    rows: column.rows,
  });
  const bound = (value: unknown) => ({
    bytes: plainNumber(column.type, value as number | bigint),
    isExact: true,
  });
  // The format asks for a least value of zero to be the negative one.
  return [bound(minimum === 0 ? -0 : minimum), bound(maximum)];
}
