def test_the_recogniser_is_chosen_on_other_homes_beside_a_forest(train, homes, tmp_path):
    assert "needs two homes" in train("activities", "--homes", tmp_path, fails=True)
    for path in [*homes.glob("kasteren_A.*"), *homes.glob("ordonez_A.*")]:
        (tmp_path / path.name).symlink_to(path)
    rows = [line.split("|")[1:-1] for line in train("activities", "--homes", tmp_path).splitlines()]
    assert [row[0].strip() for row in rows[2:5]] == ["kasteren_A", "ordonez_A", "Mean"]
    _, chosen, forest = (float(cell.split(",")[0]) for cell in rows[4][1:])
    assert chosen >= forest > 90
