import Core
import JSON

// jq holds a broken-down time as an array of numbers.
extension BrokenDownTime {
  /// Reads jq's array, of which any end may be missing. Fails if a field is NaN or not a number.
  init?(fields: [JSON]) {
    self.init()
    for (position, field) in fields.prefix(8).enumerated() {
      guard let value = field.number?.truncated else { return nil }
      switch position {
      case 0: year = value
      case 1: month = value
      case 2: day = value
      case 3: hour = value
      case 4: minute = value
      case 5: second = value
      default: break
      }
    }
  }

  var fields: [JSON] {
    [year, month, day, hour, minute, second, weekday, dayOfYear].map { JSON($0) }
  }
}
