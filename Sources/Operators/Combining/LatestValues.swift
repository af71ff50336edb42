import Core
import Streams

/// The newest value of each of several inputs.
struct LatestValues {
  private var values: [Payload?]
  private var times: [Timestamp]
  /// How many inputs have had no value yet.
  private var missing: Int
  private(set) var footprint = 0

  init(count: Int) {
    values = Array(repeating: nil, count: count)
    times = Array(repeating: .earliest, count: count)
    missing = count
  }

  var isEmpty: Bool { missing == values.count }

  /// Whether any input from `index` on has had a value.
  func hasValue(from index: Int) -> Bool { values[index...].contains { $0 != nil } }

  mutating func set(_ item: Item, at index: Int) {
    set(item.payload, publishedAt: item.time, at: index)
  }

  private mutating func set(_ value: Payload, publishedAt time: Timestamp, at index: Int) {
    times[index] = time
    if values[index] == nil { missing -= 1 }
    footprint += value.footprint - (values[index]?.footprint ?? 0)
    values[index] = value
  }

  /// The array of the newest values, as an item derived from `item`, or `nil` until every input has
  /// had a value.
  func combined(for item: Item, in context: Context) throws(Halt) -> Item? {
    guard missing == 0 else { return nil }
    do {
      var array = item.replacing(try context.array(of: values.lazy.compactMap { $0 }))
      array.time = times.max() ?? item.time
      return array
    } catch {
      try context.reject(item, as: error)
      return nil
    }
  }

  mutating func transfer(_ archive: Archive) {
    // An edit may have changed how many inputs there are.
    let count = archive.version >= 2 ? archive.exchange(count: values.count) : values.count
    for index in 0..<count {
      var value = index < values.count ? values[index] : nil
      var time = index < times.count ? times[index] : .earliest
      archive.transfer(&value)
      archive.transfer(publishTime: &time)
      if let value, index < values.count { set(value, publishedAt: time, at: index) }
    }
  }
}
