import CCurl
import Core
import Reactor

/// Runs one loop's transfers, and keeps their connections for reuse.
///
/// libcurl holds an unretained pointer to this object, which is safe because `deinit` frees the handle.
/// libcurl's callbacks only record what has happened, so libcurl is never re-entered.
final class MultiHandle {
  private static let maxIdleConnections = 64
  static let isLibraryReady = curl_global_init(Int(CURL_GLOBAL_SSL)) == CURLE_OK

  private let handle: UnsafeMutableRawPointer
  private let eventLoop: EventLoop
  private var timer: Timer?
  private var watchers: [Int32: [DescriptorWatcher]] = [:]
  private var transfers: [UnsafeMutableRawPointer: Transfer] = [:]

  init?(on eventLoop: EventLoop) {
    guard Self.isLibraryReady, let handle = curl_multi_init() else { return nil }
    self.handle = handle
    self.eventLoop = eventLoop
    timer = Timer(on: eventLoop.loop) { [unowned self] in act(on: CURL_SOCKET_TIMEOUT, 0) }
    weir_curl_configure_multi(
      handle, Self.maxIdleConnections, Unmanaged.passUnretained(self).toOpaque(),
      { _, socket, interest, context, _ in
        MultiHandle.from(context)?.watch(socket, for: interest)
        return 0
      },
      { _, milliseconds, context in
        MultiHandle.from(context)?.setTimer(milliseconds: milliseconds)
        return 0
      })
  }

  deinit {
    for transfer in transfers.values { remove(transfer) }
    curl_multi_cleanup(handle)
    timer?.cancel()
  }

  func add(_ transfer: Transfer) {
    transfers[transfer.easy.handle] = transfer
    if curl_multi_add_handle(handle, transfer.easy.handle) != CURLM_OK {
      remove(transfer)
      transfer.end(with: CURLE_FAILED_INIT)
    }
  }

  /// Removing a transfer that is still under way closes its connection.
  func remove(_ transfer: Transfer) {
    guard transfers.removeValue(forKey: transfer.easy.handle) != nil else { return }
    curl_multi_remove_handle(handle, transfer.easy.handle)
  }

  private static func from(_ context: UnsafeMutableRawPointer?) -> MultiHandle? {
    context.map { Unmanaged<MultiHandle>.fromOpaque($0).takeUnretainedValue() }
  }

  private func watch(_ socket: Int32, for interest: Int32) {
    watchers[socket] = nil
    let kinds: [(interest: Int32, readiness: DescriptorWatcher.Readiness, event: Int32)] = [
      (CURL_POLL_IN, .readable, CURL_CSELECT_IN), (CURL_POLL_OUT, .writable, CURL_CSELECT_OUT),
    ]
    for kind in kinds where interest == kind.interest || interest == CURL_POLL_INOUT {
      let watcher = DescriptorWatcher(socket, until: kind.readiness, on: eventLoop) {
        [unowned self] in
        act(on: socket, kind.event)
      }
      watchers[socket, default: []].append(watcher)
    }
  }

  private func setTimer(milliseconds: Int) {
    if milliseconds < 0 { timer?.cancel() } else { timer?.set(after: .milliseconds(milliseconds)) }
  }

  private func act(on socket: Int32, _ event: Int32) {
    var count: Int32 = 0
    curl_multi_socket_action(handle, socket, event, &count)
    while let message = curl_multi_info_read(handle, &count)?.pointee {
      guard message.msg == CURLMSG_DONE,
        let transfer = message.easy_handle.flatMap({ transfers[$0] })
      else { continue }
      remove(transfer)
      transfer.end(with: message.data.result)
    }
  }
}
