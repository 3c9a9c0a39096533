#include <QTest>
#include <stdexcept>
int add(int a, int b) { return a - b; }
class CalcTest : public QObject {
  Q_OBJECT
private slots:
  void passes() { qDebug("hello"); }
  void adds() { QCOMPARE(add(2, 2), 4); }
  void rows_data() { QTest::addColumn<int>("n"); QTest::newRow("even") << 2; QTest::newRow("odd (3)") << 3; }
  void rows() { QFETCH(int, n); QVERIFY2(n % 2 == 0, "not even"); }
  void mayFail() { QEXPECT_FAIL("", "known", Continue); QCOMPARE(1, 2); }
  void mustFail() { QEXPECT_FAIL("", "known", Continue); QVERIFY(true); }
  void skips() { QSKIP("later"); }
  void ends() {
    if (qEnvironmentVariableIsSet("CRASH")) *(volatile int *)0 = 1;
    if (qEnvironmentVariableIsSet("THROW")) throw std::runtime_error("boom");
    if (qEnvironmentVariableIsSet("ASSERT")) Q_ASSERT(add(1, 1) == 2);
  }
};
QTEST_APPLESS_MAIN(CalcTest)
#include "qt.moc"
