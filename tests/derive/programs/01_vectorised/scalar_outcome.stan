// outcomes: k 1
// data: {"k": 3}
data {
  int k;
}
parameters {
  real<lower=0, upper=1> p;
}
model {
  p ~ beta(2, 3);  // prior
  k ~ binomial(7, p);
}
