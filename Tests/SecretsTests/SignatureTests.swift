import Core
import Secrets
import Testing

/// The examples that the schemes' makers publish. Their times are too old for a running server.
struct SignatureTests {
  @Test func standardWebhooksExampleIsSignedAsPublished() {
    let secret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
    let published = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
    let header = StandardWebhooks.signature(
      id: "msg_p5jXN8AQM9LWM0D4loKWxJek", timestamp: 1_614_265_330,
      body: Array(#"{"test": 2432232314}"#.utf8), secrets: [secret, secret])
    #expect(header == "\(published) \(published)")
  }

  @Test(arguments: ["", "whsec_", "whsec_A", "whsec_AA A", "whsec_AA==AA", "whsec_AAAA\n"])
  func aSecretThatGivesNoKeyIsNotValid(secret: String) {
    #expect(!StandardWebhooks.isValid(secret: secret))
  }

  @Test func slacksExampleIsRightForExactlyFiveMinutesEitherWay() throws {
    let body =
      "token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow"
      + "&channel_id=G8PSS9T3V&channel_name=foobar&user_id=U2CERLKJA&user_name=roadrunner"
      + "&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands"
      + "%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN"
      + "&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c"
    let headers = [
      ("X-Slack-Request-Timestamp", "1531420618"),
      ("X-Slack-Signature", "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503"),
    ]
    func isRight(after seconds: Int) throws -> Bool {
      let now = Timestamp(microseconds: (1_531_420_618 + seconds) * 1_000_000)
      return try Verification(.slack, secrets: []).signature(in: headers, at: now)
        .isRight(for: ArraySlice(body.utf8), keys: [Array("8f742231b10e8888abcd99yyyzzz85a5".utf8)])
    }
    for sign in [-1, 1] {
      #expect(try isRight(after: sign * 300))
      #expect(throws: WebhookSignature.Flaw.self) { try isRight(after: sign * 301) }
    }
  }
}
