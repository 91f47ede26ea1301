use super::*;
use crate::model::Millis;
use crate::model::time::{DAY, HOUR};

const DEMAND: Heading = Heading { names: &["demand", "value"], need: Requirement::Required };

fn read(text: &str) -> Result<Vec<(Millis, Option<f64>)>, String> {
    let table = Table::read("a.csv", text, &[TIME, DEMAND])?;
    Ok(table.column(&TIME).times()?.into_iter().zip(table.column(&DEMAND).rates()?.0).collect())
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    for text in [
        "time,demand\n0s,1234.5\n90m,2000\n",
        "\u{feff}time,demand\r\n0s,1234.5\r\n90m,2000",
        "time,demand\r0s,1234.5\r90m,2000\r",
        "Time;Demand\n0s;1234,5\n1,5h;2000\n",
        "TIME\tDEMAND\n0\t1234,5\n1h 30m\t2000\n",
        "sep=;\nTraffic, March 2026;\n;\n2026 report;;\ntime;demand;\n0s;1.234,5;\n;;\n\n90m;2.000;\n",
        "# exported\n \"time\" , demand \n0s,\"1,234.5\"\n# noon\n90m,\"2,000\"\n",
        "note,value,Time (h)\na,1 234.5,0\n\"b\nc\",2\u{a0}000,1.5\n",
        "time_min;demand\n0;1234,5\n90;2e3\n",
        "time,demand\n00:00,1234.5\n01:30:00,2000\n",
        "time,demand\n1772614800,1234.5\n1772620200000,2000\n",
        "Time,sum(rate(http_requests_total[5m]))\n0s,1234.5\n90m,2000\n",
        "minutes,whatever\n0,1234.5\n90,2000\n",
        "0s;1234,5\n90m;2000\n",
        "Время, мин;Нагрузка\n0;1234,5\n90;2000\nИтого:;3234,5\n",
        "```csv\ntime,demand\n0 с,1234.5\n1.5 ч,2000\nTotal,3234.5\n```\n",
        "Date,Time,Demand\n04.03.2026,23:00,1234.5\n05.03.2026,00:30,2000\n",
    ] {
        assert_eq!(read(text), Ok(vec![(0, Some(1234.5)), (3 * HOUR / 2, Some(2000.0))]), "{text}");
    }
}

#[test]
fn dates_read_the_same_in_every_form() {
    for [first, second] in [
        ["2026-03-04 09:00:00", "2026-03-14 22:00:00"],
        ["2026-03-04T09:00:00.250Z", "2026-03-15T01:00:00.250+03:00"],
        ["2026-03-04 09:00:00 UTC", "2026-03-15 01:00:00 +0300"],
        ["2026/3/4 9:00", "2026/3/14 22:00"],
        ["04.03.2026, в 09:00:00", "14.03.2026, в 22:00:00"],
        ["4.3.26 9:00", "14.3.26 22:00"],
        ["04/03/2026 09:00", "14/03/2026 22:00"],
        ["3/4/2026 9:00 AM", "3/14/2026 10:00:00 pm"],
        ["04-Mar-26 09:00", "March 14, 2026 22:00"],
        ["2026-03-04", "2026-03-14 13:00"],
    ] {
        let rows = read(&format!("time;demand\n{second};1\n{first};1"));
        assert_eq!(rows, Ok(vec![(10 * DAY + 13 * HOUR, Some(1.0)), (0, Some(1.0))]), "{first}");
    }
}

#[test]
fn the_order_of_day_and_month_is_no_matter_within_one_day() {
    let rows = read("time,demand\n03/04/2026 09:00,1\n03/04/2026 10:00,n/a");
    assert_eq!(rows, Ok(vec![(0, Some(1.0)), (HOUR, None)]));
}

#[test]
fn what_is_ambiguous_or_wrong_gets_its_line_and_its_cause() {
    for (text, start) in [
        ("time,demand\n03/04/2026,1\n04/04/2026,1", "a.csv:2: time `03/04/2026` is ambiguous"),
        (
            "time,demand\n13/04/2026,1\n04/14/2026,1",
            "a.csv:3: time `04/14/2026` has its day and month in another order",
        ),
        (
            "time,demand\n2026-03-04 09:00Z,1\n2026-03-04 10:00,1",
            "a.csv:3: time `2026-03-04 10:00` cannot be compared with",
        ),
        ("time,demand\n2026-03-04,1\n2026-02-30,1", "a.csv:3: time `2026-02-30` is not a date"),
        ("time,demand\r\n0,1\r\n\r\n\r\n90,1", "a.csv:5: time `90` has no unit"),
        (
            "time,demand\n46085.375,1",
            "a.csv:2: time `46085.375` has no unit: if it is a spreadsheet",
        ),
        ("time,demand\n1s,1\nTotal,1\n2s,1", "a.csv:3: time `Total` is not a duration"),
        ("demand,note\n0,5", "a.csv: expected a header with the columns time, demand"),
        ("time,demand\n1M,1", "a.csv:2: time `1M` is ambiguous"),
        ("time,demand\n1s,\"1,234\"", "a.csv:2: demand `1,234` is ambiguous"),
        ("time;demand\n1s;1.234", "a.csv:2: demand `1.234` is ambiguous"),
        ("time,demand\n1s,1,5", "a.csv:2: the row has more cells"),
        ("time,demand\n1s,-1", "a.csv:2: demand `-1` is negative"),
        ("time,demand\n1s,1 5", "a.csv:2: demand `1 5` is not a number"),
        ("time,demand\n,1", "a.csv:2: time is empty"),
        ("time,demand,Demand\n1s,1,2", "a.csv: the columns `demand` and `Demand` mean the same"),
        ("time,demand\n", "a.csv: there are no rows"),
        ("time,cpu,memory\n1s,1,2", "a.csv: expected a header with the columns time, demand"),
        ("", "a.csv: expected a header"),
    ] {
        let message = read(text).unwrap_err();
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn a_large_number_is_unix_time_only_in_the_unit_of_its_header() {
    let times = |text| read(text).unwrap().into_iter().map(|row| row.0).collect::<Vec<_>>();
    assert_eq!(times("time_ms,demand\n1728000000,1\n1728001000,1"), [20 * DAY, 20 * DAY + 1_000]);
    assert_eq!(times("time_s,demand\n1728000000,1\n1728001000,1"), [0, 1_000_000]);
}

#[test]
fn any_fraction_of_a_unit_is_rounded_to_a_millisecond() {
    for (text, time) in [("3.8955d", 336_571_200), (".5h", HOUR / 2), ("0.33333333m", 20_000)] {
        assert_eq!(duration(text), Ok(time), "{text}");
    }
    assert_eq!(duration("0.0004s"), Err("is finer than 1ms"));
    assert_eq!(duration("18446744073709551615s 1000ms"), Err("has too many digits"));
}
