import Core
import JSON
import TestSupport
import Testing

struct DateTests {
  /// The results are what jq 1.8.2 gives.
  static let examples: [Example] = [
    (
      "gmtime, todate, (gmtime | mktime, todate)[:10]?", "951782400.5",
      #"[2000,1,29,0,0,0.5,2,59] "2000-02-29T00:00:00Z" "2000-02-29""#
    ),
    ("gmtime, todate", "-1.5", #"[1969,11,31,23,59,59.5,3,364] "1969-12-31T23:59:59Z""#),
    (
      ".[] | todate", "[-2208988801,4107542400,253402300800]",
      #""1899-12-31T23:59:59Z" "2100-03-01T00:00:00Z" "10000-01-01T00:00:00Z""#
    ),
    ("mktime, todate", "[2023,14,0,25,61,61]", #"1709258521 "2024-03-01T02:02:01Z""#),
    (
      #"strftime("%c|%D|%F|%r|%R|%s")"#, "1700000000",
      #""Tue Nov 14 22:13:20 2023|11/14/23|2023-11-14|10:13:20 PM|22:13|1700000000""#
    ),
    (
      #"strftime("%a %A %b %B %C %e %I %j %k %l %p %P %u %w %y %z %Z %%")"#, "1704157200",
      #""Tue Tuesday Jan January 20  2 01 002  1  1 AM am 2 2 24 +0000 GMT %""#
    ),
    (
      #"map(strftime("%G-%V %g %U %W"))"#, "[1609459200,1735516800,1672531200]",
      #"["2020-53 20 00 00","2025-01 25 52 53","2022-52 22 01 00"]"#
    ),
    (#"strftime("%-d|%_m|%^b|%05H|%8A|%Ey|%Q|%")"#, "0", #""1| 1|JAN|00000|Thursday|70|%Q|%""#),
    ("fromdate", #""2000-02-29T23:59:59Z""#, "951868799"),
    (
      "fromdate", #""2000-02-29""#,
      #"error: date "2000-02-29" does not match format "%Y-%m-%dT%H:%M:%SZ""#
    ),
    (
      #"strptime("%a, %d %B %y %I:%M %p %z")"#, #""tue, 4 JULY 23 12:05 am +02:00""#,
      "[2023,6,4,0,5,0,2,184]"
    ),
    (
      #"strptime("%Y%m%d%H%M"), strptime("%s")"#, #""202312312359""#,
      "[2023,11,31,23,59,0,0,364] [8381,0,8,16,32,39,4,7]"
    ),
    (
      #"strptime("%Y %U %w"), strptime("%Y %W %u")"#, #""2023 10 3""#,
      "[2023,2,8,0,0,0,3,66] [2023,2,8,0,0,0,3,66]"
    ),
    (#"strptime("%Y %j")"#, #""2024 60 left""#, #"[2024,1,29,0,0,0,4,59," left"]"#),
    (#"strptime("%R")"#, #""9:30""#, "[1900,0,0,9,30,0,8,367]"),
    (
      #"[.[] | try strptime("%F") catch "no"]"#, #"["2023-13-01","2023-1","2023-01-01x"]"#,
      #"["no","no","no"]"#
    ),
    (
      ".[] | try gmtime catch .", "[1e18]",
      #""error converting number of seconds since epoch to datetime""#
    ),
    ("mktime", #"["a"]"#, "error: mktime requires parsed datetime inputs"),
    ("strftime(1)", "0", "error: strftime/1 requires a string format"),
    (#"strftime(""), strftime("é%é%")"#, "0", #""" "é%é%""#),
    (#"strftime("%6s|%06s|%-s|%%s|%Es")"#, "42", #""    42|000042|42|%s|42""#),
    (#"strftime("%#Z %#p %^a %4Q")"#, "0", #""gmt am THU  %4Q""#),
    (#"strftime("%a %b %j")"#, "[2024,-1,1,0,0,0,99,-999]", #""Fri Dec 335""#),
    (#"strptime("@%s %z")"#, #""@1700000000 +0900""#, "[2023,10,14,22,13,20,2,317]"),
    (#"strptime("%%s %Y")"#, #""%s 2024""#, "[2024,0,0,0,0,0,0,-1]"),
    (#"strptime("%Y %U %a")"#, #""2024 52 Tue""#, "[2024,11,31,0,0,0,2,365]"),
    (#"strptime("%m/%d %U %w")"#, #""12/31 53 0""#, "[1900,11,31,0,0,0,0,370]"),
    ("mktime", "[2024,1e30,1e30,-1e30]", "5825149880688000"),
    ("[nan] | mktime", "null", "error: mktime requires parsed datetime inputs"),
    ("mktime", "[1e30,12,1]", "error: invalid gmtime representation"),
  ]

  @Test(arguments: examples)
  func agreesWithJQ(example: Example) throws {
    #expect(try outcome(of: example.program, on: example.input) == example.results)
  }

  static let outOfRange = #""error converting number of seconds since epoch to datetime""#

  /// jq fails, cuts the text short or gives nonsense for most of these.
  static let edges: [Example] = [
    ("mktime", "[1969,11,31,23,59,59]", "-1"),
    (#"strftime("%999999999Y", "%99999999999999999999999s") | length"#, "0", "1000 1000"),
    (#"strftime("%c" * 100) | length"#, "-6e16", "3100"),
    (#"strftime("\u0000%Y\u0000%\u0000%s")"#, "0", #""\u00001970\u0000%\u00000""#),
    (#"try strptime("%Y\u0000%m") catch "no""#, #""2024""#, #""no""#),
    (#"try strptime("%Y") catch "no""#, #""2024\u0000x""#, #""no""#),
    (#"strptime("%Y")[8]"#, #""2024 \u0000x""#, #"" \u0000x""#),
    (#"try strptime("%s") catch "no""#, #""18446744073709551617""#, #""no""#),
    (#"("%E5s", "%E-s", "%é", "%") as $f | try strptime($f) catch 0"#, #""1""#, "0 0 0 0"),
    (#"strptime("%Ey %Om %Od")"#, #""24 05 01""#, "[2024,4,1,0,0,0,3,121]"),
    (#"strptime("%Y %j")"#, #""2023 366""#, "[2024,0,1,0,0,0,1,0]"),
    (#"strptime("%Y %U %w")"#, #""2024 53 6 x""#, #"[2025,0,11,0,0,0,6,10," x"]"#),
    (#"strptime("%Y %W %u")"#, #""2023 00 1""#, "[2022,11,26,0,0,0,1,359]"),
    ("[nan, infinite, -infinite, 6.7768e16 | try gmtime catch .] | unique[]", "null", outOfRange),
    ("[nan, infinite, [1e10], [-1e10] | try todate catch .] | unique[]", "null", outOfRange),
    ("mktime", "[-1e30]", "error: invalid gmtime representation"),
    ("todate", "[2147483646,11,31]", #""2147483646-12-31T00:00:00Z""#),
  ]

  @Test(arguments: edges)
  func copesWithTheEdges(example: Example) throws {
    #expect(try outcome(of: example.program, on: example.input) == example.results)
  }

  @Test func hasRoomForEveryDirective() throws {
    let program = #"""
      all(("%", "%1000", "%_1000E") + ([range(1; 256)] | implode / "")[] as $format
        | strftime($format); length > 0 and (contains("\ufffd") | not))
      """#
    #expect(try outcome(of: program, on: "-6e16") == "true")
  }

  @Test(arguments: 0..<2)
  func anyFormatGivesAMonthOrNoMatch(seed: Int) throws {
    var random = SeededRandom(seed: seed)
    let directives = ["%Y", "%y", "%C", "%U", "%W", "%w", "%u", "%j", "%m", "%d", "%s"]
    let numbers = ["0", "1", "6", "12", "53", "366", "2023", "2024", "67767976000000000"]
    let cases: [JSON] = (0..<1500).map { _ in
      let fields = 0..<random.number(in: 2...4)
      return [
        .string(fields.map { _ in random.pick(numbers) }.joined(separator: ",")),
        .string(fields.map { _ in random.pick(directives) }.joined(separator: ",")),
      ]
    }
    let times = try results(of: ".[] as [$text, $f] | $text | strptime($f)?", on: .array(cases))
    #expect(times.count > 50)
    let strays = "map(select(.[1] < 0 or .[1] > 11 or .[2] < 0 or .[2] > 31))"
    #expect(try results(of: strays, on: .array(times)) == [[]])
  }

  @Test func readsWhatItWritesOverSixCenturies() throws {
    let program = "all(range(-1e10; 1e10; 9999991); . == (todate | fromdate))"
    #expect(try outcome(of: program) == "true")
  }
}
