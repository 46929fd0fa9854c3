import pytest

from pellucid.errors import AccessError, InputError
from pellucid.store.accounts import LOCAL_USER, User

PASSWORD = "a long test password"


@pytest.fixture
def accounts(store):
    return store.accounts


def test_a_session_ends_on_sign_out_new_password_or_removal(accounts):
    accounts.add("Reader", "viewer", PASSWORD)
    for end in (
        accounts.sign_out,
        lambda _: accounts.set_password("reader", PASSWORD),
        lambda _: accounts.remove("reader"),
    ):
        token = accounts.sign_in(" READER ", PASSWORD, "here")
        assert accounts.session_user(token) == User("reader", "viewer")
        end(token)
        assert accounts.session_user(token) is None


def test_failed_sign_ins_are_limited(accounts):
    accounts.add("reader", "viewer", PASSWORD)
    for name in ["reader"] * 5 + ["nobody"]:
        with pytest.raises(AccessError, match="name or the password is wrong"):
            accounts.sign_in(name, "a guess", "here")
    with pytest.raises(AccessError, match="Too many"):
        accounts.sign_in("reader", PASSWORD, "elsewhere")
    accounts.set_password("reader", PASSWORD)
    assert accounts.session_user(accounts.sign_in("reader", PASSWORD, "here")).name == "reader"


def test_only_the_latest_link_works_and_the_first_account_ends_it(accounts):
    old, link = accounts.new_link_token(), accounts.new_link_token()
    session = accounts.sign_in_by_link(link)
    assert accounts.session_user(session) == LOCAL_USER
    accounts.add("chief", "admin", PASSWORD)
    accounts.remove("chief")
    assert accounts.session_user(session) is None
    for token in (old, link, ""):
        with pytest.raises(AccessError, match="not valid"):
            accounts.sign_in_by_link(token)


@pytest.mark.parametrize(
    ("name", "role", "password", "cause"),
    [
        ("local", "admin", PASSWORD, "other than"),
        ("a", "owner", PASSWORD, "no role"),
        ("a", "admin", "short", "too short"),
    ],
)
def test_bad_accounts_are_refused(accounts, name, role, password, cause):
    with pytest.raises(InputError, match=cause):
        accounts.add(name, role, password)
