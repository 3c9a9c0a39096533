Checks: "modernize-use-nullptr,foo-*,bugprone-x,clang-diagnostic-foo,clang-diagnostic-unused*"
CheckOptions:
 - {key: modernize-use-nullptr.NullMacro, value: X}
 - {key: StrictMode, value: true}
