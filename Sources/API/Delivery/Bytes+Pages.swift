import Core
import Log
import Subjects

/// A subject's values as most subscribers want them, written straight from the page's buffer.
extension [UInt8] {
  mutating func appendEvents(of page: Page) {
    let (records, first) = (page.records, page.start.offset + 1)
    let (values, entries) = (records.bytes.span, records.entries.span)
    append(atMost: values.count + entries.count * Self.maxEventFraming) { text in
      text.write(ascii: "id: ")
      text.write(stemOf: page.position(beforeRecordAt: 1))
      let stem = 0..<text.count
      for index in entries.indices {
        if index > 0 { text.repeat(stem) }
        text.write(offset: first + index, sequence: entries[index].sequence)
        text.write(ascii: "\ndata: ")
        text.write(values.extracting(records.range(ofValueAt: index)))
        text.write(ascii: "\n\n")
      }
    }
  }

  mutating func appendLines(of page: Page) {
    let records = page.records
    let values = records.bytes.span
    append(atMost: values.count + records.count) { text in
      for index in 0..<records.count {
        text.write(values.extracting(records.range(ofValueAt: index)))
        text.write(ascii: "\n")
      }
    }
  }

  private static var maxEventFraming: Int { Position.maxLength + "id: \ndata: \n\n".utf8.count }
}
