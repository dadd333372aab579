data {
  int<lower=1> J;
}
parameters {
  real a;
  real<lower=0> s;
  vector<offset=a, multiplier=s>[J] m;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  m ~ normal(a, s);
}
