import Core
import JSON
import Journal
import Log

/// A cluster's blocks, as the messages of a stream. A block's number is its message's.
final class JetStreamBlocks: BlockStore {
  private let connection: Connection
  private let space: StreamSpace

  init(on connection: Connection, space: StreamSpace) {
    self.connection = connection
    self.space = space
  }

  var blockLimit: Int { connection.partSize }

  func append(
    _ next: @escaping (UInt64) -> [UInt8]?, then completion: @escaping (StoreError?) -> Void
  ) {
    Stream.values.describe(on: connection) { [self] result in
      do throws(NATSError) {
        StreamWriter.write(
          to: .values, from: try result.get().lastSequence + 1, on: connection, space: space
        ) {
          number in
          next(number).map { (Stream.values.subjects, $0) }
        } then: { error in
          completion(error.map(StoreError.init))
        }
      } catch {
        completion(StoreError(error))
      }
    }
  }

  func read(_ number: UInt64, then completion: @escaping (Result<[UInt8]?, StoreError>) -> Void) {
    connection.call("STREAM.MSG.GET.\(Stream.values.name)", with: ["seq": JSON(Int(number))]) {
      result in
      switch result {
      case .success(let reply):
        let text = reply["message"]?["data"]?.string ?? ""
        completion(.success(try? BaseEncoding.base64.decode(Array(text.utf8)[...])))
      case .failure(let error) where error.code == NATSError.messageNotFound:
        completion(.success(nil))
      case .failure(let error): completion(.failure(StoreError(error)))
      }
    }
  }

  func remove(_ numbers: [Range<UInt64>], then completion: @escaping (StoreError?) -> Void) {
    guard !numbers.isEmpty else { return completion(nil) }
    Stream.values.describe(on: connection) { [self] result in
      do throws(NATSError) {
        // A range may reach back over millions of numbers that are gone, and each would take a request.
        let present = try result.get().firstSequence..<UInt64.max
        Stream.values.delete(numbers.map { $0.clamped(to: present) }, on: connection) {
          completion($0.map(StoreError.init))
        }
      } catch {
        completion(StoreError(error))
      }
    }
  }

  /// Only the leader answers reads.
  func turnToAnotherCopy() { Stream.values.replaceLeader(on: connection) {} }
}

extension StoreError {
  init(_ error: NATSError) { self.init(error.description) }
}
