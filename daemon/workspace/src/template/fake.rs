//! Fake data, under Postman's names. Mail and web addresses are in reserved domains, so that they reach nobody.

use fake::Fake;
use fake::faker::{address, company, filesystem, internet, job, lorem, name, number};
use jiff::{SignedDuration, Timestamp};
use rand::distr::{Alphanumeric, SampleString};
use rand::seq::IteratorRandom;

const DAY: i64 = 86_400;
const MONTHS: &str = "January February March April May June July August September October November December";
const PRODUCTS: &str = "Bag Bottle Chair Clock Gloves Kettle Lamp Rope Shelf Table";
const QUALITIES: &str = "Classic Compact Durable Folding Handmade Light Plain Sturdy";
const MATERIALS: &str = "Bamboo Brass Canvas Cotton Glass Oak Rubber Steel";

type Maker = fn() -> String;

pub(super) const FAKES: &[(&str, Maker)] = &[
    ("randomFirstName", || name::en::FirstName().fake()),
    ("randomLastName", || name::en::LastName().fake()),
    ("randomFullName", || name::en::Name().fake()),
    ("randomNamePrefix", || name::en::Title().fake()),
    ("randomNameSuffix", || name::en::Suffix().fake()),
    ("randomJobTitle", || job::en::Title().fake()),
    ("randomJobArea", || job::en::Field().fake()),
    ("randomJobDescriptor", || job::en::Seniority().fake()),
    ("randomJobType", || job::en::Position().fake()),
    ("randomPhoneNumber", || number::en::NumberWithFormat("^##-555-01##").fake()),
    ("randomPhoneNumberExt", || number::en::NumberWithFormat("^#-^##-555-01##").fake()),
    ("randomCity", || address::en::CityName().fake()),
    ("randomStreetName", || address::en::StreetName().fake()),
    ("randomCountry", || address::en::CountryName().fake()),
    ("randomCountryCode", || address::en::CountryCode().fake()),
    ("randomEmail", || internet::en::SafeEmail().fake()),
    ("randomExampleEmail", || internet::en::SafeEmail().fake()),
    ("randomUserName", || internet::en::Username().fake()),
    ("randomIP", || internet::en::IPv4().fake()),
    ("randomIPV6", || internet::en::IPv6().fake()),
    ("randomMACAddress", || internet::en::MACAddress().fake()),
    ("randomUserAgent", || internet::en::UserAgent().fake()),
    ("randomDomainSuffix", || internet::en::DomainSuffix().fake()),
    ("randomDomainWord", || lorem::en::Word().fake()),
    ("randomWord", || lorem::en::Word().fake()),
    ("randomLoremWord", || lorem::en::Word().fake()),
    ("randomCompanyName", || company::en::CompanyName().fake()),
    ("randomCompanySuffix", || company::en::CompanySuffix().fake()),
    ("randomBs", || company::en::Bs().fake()),
    ("randomBsAdjective", || company::en::BsAdj().fake()),
    ("randomAdjective", || company::en::BsAdj().fake()),
    ("randomBsBuzz", || company::en::BsVerb().fake()),
    ("randomVerb", || company::en::BsVerb().fake()),
    ("randomBsNoun", || company::en::BsNoun().fake()),
    ("randomNoun", || company::en::BsNoun().fake()),
    ("randomCatchPhrase", || company::en::CatchPhrase().fake()),
    ("randomPhrase", || company::en::CatchPhrase().fake()),
    ("randomDepartment", || company::en::Industry().fake()),
    ("randomBankAccount", || number::en::NumberWithFormat("^#######").fake()),
    ("randomCreditCardMask", || number::en::NumberWithFormat("####").fake()),
    ("randomFileName", || filesystem::en::FileName().fake()),
    ("randomCommonFileName", || filesystem::en::FileName().fake()),
    ("randomFileExt", || filesystem::en::FileExtension().fake()),
    ("randomCommonFileExt", || filesystem::en::FileExtension().fake()),
    ("randomFilePath", || filesystem::en::FilePath().fake()),
    ("randomDirectoryPath", || filesystem::en::DirPath().fake()),
    ("randomMimeType", || filesystem::en::MimeType().fake()),
    ("randomSemver", || filesystem::en::SemverStable().fake()),
    ("randomLoremSentence", || lorem::en::Sentence(4..10).fake()),
    ("randomStreetAddress", || format!("{} {}", between(1, 9_999), address::en::StreetName().fake::<String>())),
    ("randomLatitude", || format!("{:.4}", rand::random_range(-90.0..90.0))),
    ("randomLongitude", || format!("{:.4}", rand::random_range(-180.0..180.0))),
    ("randomDomainName", || format!("{}.example", words(1))),
    ("randomUrl", || format!("https://{}.example", words(1))),
    ("randomProtocol", || one_of("http https")),
    ("randomPassword", || characters(15)),
    ("randomAlphaNumeric", || characters(1).to_lowercase()),
    ("randomBoolean", || one_of("true false")),
    ("randomColor", || one_of("red orange yellow green teal blue violet pink grey black white")),
    ("randomHexColor", || format!("#{:06x}", between(0, 0xff_ffff))),
    ("randomLocale", || one_of("de en es fr it ja ko nl pl pt sv zh")),
    ("randomPrice", || format!("{}.{:02}", between(0, 999), between(0, 99))),
    ("randomCurrencyCode", || one_of("AUD BRL CAD CHF CNY EUR GBP INR JPY SEK USD")),
    ("randomTransactionType", || one_of("deposit invoice payment withdrawal")),
    ("randomProduct", || one_of(PRODUCTS)),
    ("randomProductAdjective", || one_of(QUALITIES)),
    ("randomProductMaterial", || one_of(MATERIALS)),
    ("randomProductName", || [QUALITIES, MATERIALS, PRODUCTS].map(one_of).join(" ")),
    ("randomDatePast", || date(-between(DAY, 365 * DAY))),
    ("randomDateRecent", || date(-between(1, DAY))),
    ("randomDateFuture", || date(between(DAY, 365 * DAY))),
    ("randomWeekday", || one_of("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")),
    ("randomMonth", || one_of(MONTHS)),
    ("randomWords", || words(3)),
    ("randomLoremWords", || words(3)),
    ("randomLoremSlug", || words(3).replace(' ', "-")),
    ("randomLoremSentences", || sentences().join(" ")),
    ("randomLoremText", || sentences().join(" ")),
    ("randomLoremParagraph", || sentences().join(" ")),
    ("randomLoremLines", || sentences().join("\n")),
    ("randomLoremParagraphs", || [(); 3].map(|()| sentences().join(" ")).join("\n\n")),
];

fn between(least: i64, most: i64) -> i64 {
    rand::random_range(least..=most)
}

fn one_of(words: &str) -> String {
    words.split(' ').choose(&mut rand::rng()).unwrap_or_default().to_owned()
}

fn characters(length: usize) -> String {
    Alphanumeric.sample_string(&mut rand::rng(), length)
}

fn words(count: usize) -> String {
    lorem::en::Words(count..count + 1).fake::<Vec<String>>().join(" ")
}

fn sentences() -> Vec<String> {
    lorem::en::Sentences(2..6).fake()
}

fn date(seconds_ahead: i64) -> String {
    format!("{:.3}", Timestamp::now() + SignedDuration::from_secs(seconds_ahead))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_kind_of_value_varies_and_is_never_empty() {
        for (name, make) in super::FAKES {
            let values: std::collections::HashSet<_> = (0..64).map(|_| make()).collect();
            assert!(values.len() > 1 && !values.contains(""), "{name}: {values:?}");
        }
    }
}
