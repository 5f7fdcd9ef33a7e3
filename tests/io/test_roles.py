"""Which column is which, and which rows are transfers."""

import io

import pandas as pd
import pytest

from graphshape import Graph, InputError, read_graph, read_graphs


def transfers(graph):
    return graph.edges[["source", "target", "weight"]].to_numpy().tolist()


EXPORTS = {
    "row ids first": "txn_id,from_acct,to_acct,amount\nT1,a,b,5\nT2,c,a,7",
    "receiver first": "to_user,from_user,amount\nb,a,5\na,c,7",
    "receiver first, in other words": "payee_name,payer_name,amount\nb,a,5\na,c,7",
    "two ends and a number": "kunde,laden,preis\na,b,5\nc,a,7",
    "statement": "Ref,Account,Counterparty,Debit,Credit\nR1,a,b,5,\nR2,a,c,,7",
    "statement with minus and zeros": "IBAN,Payee,Paid out,Paid in\na,b,-5.00,0\na,c,0,7.00",
    "double entry": "debit,credit,amount\na,b,5\nc,a,7",
    "Etherscan": "Txhash,UnixTimestamp,From,To,ContractAddress,Value_IN(ETH),Value_OUT(ETH),"
    "CurrentValue @ $1800/Eth\n0x1,1700000000,a,b,,0,5,9000\n0x2,1700000100,c,a,,7,0,12600\n"
    "0x3,1700000200,a,,d,0,0,0",
    "Neo4j": ":START_ID(Acct),role,:END_ID(Acct),amount:float,:TYPE\na,x,b,5,PAID\nc,y,a,7,PAID",
    "PaySim": "step,type,amount,nameOrig,oldbalanceOrg,nameDest\n1,PAY,5,a,9,b\n2,PAY,7,c,9,a",
    "AMLSim": "tran_id,orig_acct,bene_acct,tx_type,base_amt\n1,a,b,T,5\n2,c,a,T,7",
    "SAML-D": "Sender_account,Receiver_account,Amount,Payment_currency,Received_currency\n"
    "a,b,5,UK pounds,Yen\nc,a,7,UK pounds,Euro",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_common_exports_need_no_options(save, name):
    expected = [["a", "b", 5], ["c", "a", 7]]
    assert transfers(read_graph(save(EXPORTS[name]))) == expected
    assert transfers(Graph.from_edges(pd.read_csv(io.StringIO(EXPORTS[name])))) == expected


def test_amlworld_has_ids_of_bank_and_account(save):
    header = (
        "Timestamp,From Bank,Account,To Bank,Account,Amount Received,Receiving Currency,"
        "Amount Paid,Payment Currency\n"
    )
    path = save(header + "2022/09/01 00:20,010,A,011,A,7,Yen,5,Euro\n")
    assert transfers(read_graph(path)) == [["010:A", "011:A", 5]]


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("sender,receiver,amount,source\na,b,5,web", "--source"),
        ("sender_id,receiver_id,amount,origin,destination\na,b,5,DE,FR", "--source"),
        ("Date,Payee,Amount,Balance\n14/03/2026,c,-100,900", "--source"),
        ("ref,client,shop,amount\nT1,a,b,5", "--source"),
        ("txn_id,client,amount\nT1,a,5", "--source"),
        ("k,u,v\n" + "".join(f"{n},7,9\n" for n in range(12)), "--source"),
        ("Date,Payee,Debit,Credit\n14/03/2026,c,5,", "--source"),
        ("from,to,amount,weight\na,b,5,1", "--weight"),
        ("from,to,amount,fee_amount\na,b,5,1", "--weight"),
        ("from,to,price\na,b,5", "--weight"),
        ("from,to,debit,credit\na,b,5,", "--debit"),
        ("account,counterparty,amount\na,b,-5\na,c,7", "--credit 'amount'"),
        ("account,counterparty,debit,credit\na,b,5,7", "both a debit and a credit"),
        ("from,to,amount,currency\na,b,5,USD\nb,c,500,JPY", "--rates"),
        ("from,to,amount,sent_currency,paid_currency\na,b,5,USD,JPY", "--currency"),
        ("Source,Target,Type\n1,2,Directed\n2,3,Undirected", "--undirected"),
        (":START_ID(Reader),:END_ID(Book)\n1,1", "--bipartite"),
        ("from,to,amount\na,b,5\nTotal,z,99\nb,c,6", "Line 3.*may be an account"),
        ("From,,To,,\nBank,Account,Bank ,Account ,Amount\n1,a,2,b,5", "spans lines 1 and 2"),
        ("from,to\n1,x\nx,1.0", "'1', '1.0' are the same number"),
    ],
)
def test_two_readings_are_a_question(save, text, option):
    with pytest.raises(InputError, match=option):
        read_graph(save(text))


def test_a_signed_amount_gives_the_direction(save):
    path = save("own,other,sum\na,b,-5\na,c,7")
    assert transfers(read_graph(path, source="own", target="other", credit="sum")) == [
        ["a", "b", 5],
        ["c", "a", 7],
    ]
    assert transfers(read_graph(path, source="own", target="other", debit="sum")) == [
        ["a", "c", 7],
        ["b", "a", 5],
    ]


def test_currencies_are_converted_wherever_they_are_stated(save):
    rates = save("Currency;Rate\nusd;1\nJPY;0,01", "rates.csv")
    forms = [
        save("from,to,amount,ccy\na,b,5,USD\nb,c,700,jpy", "column.csv"),
        save("from,to,amount\na,b,$5\nb,c,700 JPY", "cells.csv"),
        [
            save("from,to,Amount (USD)\na,b,5", "1.csv"),
            save("from,to,Amount (¥)\nb,c,700", "2.csv"),
        ],
    ]
    for edges in forms:
        assert transfers(read_graph(edges, rates=rates)) == [["a", "b", 5], ["b", "c", 7]]
        with pytest.raises(InputError, match="different currencies: 'JPY', 'USD'"):
            read_graph(edges)
        with pytest.raises(InputError, match="no rate for 'JPY'"):
            read_graph(edges, rates={"USD": 1})
    assert read_graph(forms[0], currency="").transfers.amount.tolist() == [5, 700]
    assert read_graph(save("from,to,amount\na,b,5 USDT")).transfers.amount == [5]


def test_bipartite_ends_are_kept_apart(save, caplog):
    orders = save("customer,shop,amount\n1,1,20\n2,1,35\n3,2,12")
    assert read_graph(orders).n_nodes == 3
    assert "--bipartite" in caplog.text
    graph = read_graph(orders, save("shop,kind\n1,x\n2,y", "n.csv"), "kind", bipartite=True)
    assert graph.n_nodes == 5
    assert graph.labels.to_dict() == {"shop:1": "x", "shop:2": "y"}
    graph = read_graph(orders, save("id,kind\n3,x\nshop:1,y", "n.csv"), "kind", bipartite=True)
    assert graph.labels.to_dict() == {"customer:3": "x", "shop:1": "y"}
    with pytest.raises(InputError, match="'1' could be of either kind"):
        read_graph(orders, save("id,kind\n1,x", "n.csv"), "kind", bipartite=True)


def test_gephi_says_whether_edges_are_directed(save):
    text = "Source,Target,Type,Id,Label,timeset,Weight\n1,2,{},0,,,2.0"
    assert read_graph(save(text.format("Directed"))).directed
    assert not read_graph(save(text.format("Undirected"))).directed


def test_rows_without_a_counterparty_are_left_out_and_counted(save, caplog):
    rows = "".join(f"a,{end},1\n" for end in ("", "NULL", "#N/A", "-", "nan"))
    assert transfers(read_graph(save("from,to,amount\na,b,5\n" + rows))) == [["a", "b", 5]]
    assert "Left out 5 of 6 rows" in caplog.text
    assert Graph.from_edges(pd.DataFrame({"from": [1, 2], "to": [2, None]})).ids.tolist() == [1, 2]


@pytest.mark.parametrize(
    "text",
    [
        "from,to,amount\na,b,5\nb,c,6\nTotal,2 transfers,11",
        "from,to,amount\na,b,5\nSubtotal,March,5\nb,c,6\nSubtotal,April,6\nGrand total,all,11",
        "from,to,amount\nTotal March,all,11\na,b,5\nb,c,6",
        "from,to,amount\na,b,5\nb,c,6\nTotal,b,11",
        "Konto: X\n\nBuchungstag;Von;An;Betrag\n14.03.2026;a;b;5,00 €\n15.03.2026;b;c;6,00 €\n"
        "Summe;;;11,00 €",
        "date,from,to,amount\n2026-03-01,a,b,5\n2026-03-01,b,c,6\nClosing balance,x,y,90",
    ],
)
def test_totals_are_no_edges(save, caplog, text):
    assert transfers(read_graph(save(text))) == [["a", "b", 5], ["b", "c", 6]]
    assert "totals row" in caplog.text


def test_a_company_called_total_is_an_account(save):
    text = "from,to,amount\na,b,5\nTotal Energies,z,9\nb,c,6\nTotal,b,6"
    assert len(read_graph(save(text)).edges) == 4


def test_whole_numbers_written_as_floats_are_the_same_ids(save):
    edges = save("from,to\n1,2.0\n2,3.0\n3,1.0\n3,")
    assert read_graph(edges).ids.tolist() == ["1", "2", "3"]
    assert read_graph(edges, id_case="keep").n_nodes == 6


def test_words_for_a_gap_are_no_class(save):
    def labels(*cells):
        nodes = "id,kind\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells))
        return read_graph(save("from,to\n0,1"), save(nodes, "n.csv"), "kind").labels.tolist()

    assert labels("fraud", "none", "NA", "#N/A", "NULL", "-") == ["fraud", "none"]
    assert labels("+", "-") == ["+", "-"]
    with pytest.raises(InputError, match="'NA' may be a class"):
        labels("EU", "NA", "AS")


def test_dates_in_any_spelling_are_no_features_unless_named(save):
    edges = save("from,to\na,b")
    nodes = save(
        "id,closed,flagged_at,seen,opened,revenue\na,20260301,0,1772359200000,2026-03,1772359200\n"
        "b,20260302,1772360177,1772359260000,2026-04,52000",
        "n.csv",
    )
    assert read_graph(edges, nodes).features.columns.tolist() == ["revenue"]
    assert read_graph(edges, nodes, features="closed").features["closed"]["b"] == 20260302


def test_a_row_number_called_id_is_not_preferred_to_the_accounts(save):
    nodes = "id,account\n" + "".join(f"{n},{20 - n}\n" for n in range(12))
    with pytest.raises(InputError, match="--id"):
        read_graph(save("from,to\n9,10"), save(nodes, "n.csv"))


def test_a_node_column_called_group_is_an_attribute_unless_it_names_the_graphs(save):
    folder = save("from,to\na,b", "set/1.csv").parent
    save("from,to\nb,c", "set/2.csv")

    def features(rows):
        return read_graphs(folder, nodes=save("id,group,age\n" + rows, "n.csv")).union.features

    assert features("a,shop,3\nb,bank,4")["group"].tolist()[:3] == ["shop", "bank", "bank"]
    assert features("b,1,3\nb,2,4")["age"].dropna().tolist() == [3, 4]
    with pytest.raises(InputError, match="--graph 'group'"):
        features("a,2,3\nb,1,4")
