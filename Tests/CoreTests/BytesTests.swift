import Core
import Testing

struct BytesTests {
  @Test(arguments: [0, 9, 10, 35, 36, 1295, 1296, 9_999_999_999_999_999_999, UInt64.max])
  func numbersAreWrittenAsTheStandardLibraryDoes(number: UInt64) {
    for radix in [10, 16, 36] {
      var text: [UInt8] = []
      text.append(atMost: ByteWriter.maxNumberLength) {
        $0.write(number: number, radix: UInt64(radix))
      }
      #expect(String(utf8: text) == String(number, radix: radix))
    }
  }

  @Test func idFieldsOfEveryLengthAreWrittenInBase36() {
    let powers = sequence(first: UInt64(1)) { $0 < .maxIDField / 36 ? $0 * 36 : nil }
    for number in (powers + [1 << 32, .maxIDField]).flatMap({ [$0 - 1, $0] }) {
      var text: [UInt8] = []
      for _ in 0..<2 { text.append(idField: number) }
      #expect(String(utf8: text) == String(repeating: "-" + String(number, radix: 36), count: 2))
    }
  }

  @Test func aWriterPadsAndRepeatsAfterWhatWasThere() {
    var text = Array("id:".utf8)
    text.append(atMost: 100) { writer in
      writer.write(number: 255, radix: 16, width: 4)
      writer.write(ascii: ", ")
      writer.repeat(0..<4)
    }
    #expect(String(utf8: text) == "id:00ff, 00ff")
  }

  @Test(arguments: [0, 35, 36, 1 << 41 - 1] as [UInt64]) func anEpochIsReadBack(bits: UInt64) {
    var text: [UInt8] = []
    Epoch(bits: bits).write(tag: "s", to: &text)
    #expect(text.count == 9 && Epoch.read(String(utf8: text), tag: "s")?.0.value == bits)
  }

  /// Words are compared eight bytes at a time, so every byte is tried in every place.
  @Test func onlyLettersMatchInTheOtherCase() {
    func check(_ word: StaticString) {
      let wanted = Array(word.description.utf8)
      for index in wanted.indices {
        var bytes = wanted[...]
        let matching = (UInt8.min...UInt8.max).filter { byte in
          bytes[index] = byte
          return bytes.matches(word)
        }
        let capital = wanted[index].isLetter ? [wanted[index] - 32] : []
        #expect(matching == capital + [wanted[index]])
      }
      #expect(!wanted.dropLast().matches(word) && !(wanted + [0])[...].matches(word))
    }
    for word in ["az-1", "`az{@[-9", "transfer-encoding"] as [StaticString] { check(word) }
  }

  @Test func everyPartOfABatchHasItsValues() {
    let values: [ArraySlice<UInt8>] = [[1], [2, 3], [4, 5, 6], [7]]
    for start in 0...values.count {
      for end in start...values.count {
        #expect(Array(ValueBatch(values).part(at: start..<end)) == Array(values[start..<end]))
      }
    }
  }
}
