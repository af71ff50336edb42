import Core
import Testing

struct BrokenDownTimeTests {
  @Test func theSecondBefore1970IsNoFailure() {
    #expect(BrokenDownTime(seconds: -1)?.seconds == -1)
  }

  @Test(arguments: [Int.min, Int.max, 67_768_036_191_676_799])
  func refusesYearsBeyond32Bits(seconds: Int) { #expect(BrokenDownTime(seconds: seconds) == nil) }

  @Test func writesNothingThatDoesNotFit() throws {
    let time = try #require(BrokenDownTime(seconds: 0))
    #expect(time.formatted(Array("%Y".utf8), maxLength: 4) == Array("1970".utf8))
    #expect(time.formatted(Array("%Y".utf8), maxLength: 3) == [])
    #expect(time.formatted(Array("%999999999Y".utf8), maxLength: 100) == [])
  }

  @Test(arguments: [Int.min, -1, 12, Int.max])
  func keepsAMonthWithoutANameFromGlibc(month: Int) {
    var time = BrokenDownTime()
    time.month = month
    #expect(!time.exists)
    #expect(time.formatted(Array("%B".utf8), maxLength: 100) == [])
    #expect(time.parse(ArraySlice("1".utf8), format: Array("%d".utf8)) == nil)
  }
}
