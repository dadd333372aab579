// outcomes: c 5
data {
  int<lower=0> N;
  array[N] int<lower=0> trials;
  array[N] int<lower=0> c;
}
parameters {
  real a;
  real<lower=0> s;
  vector[N] z;
}
transformed parameters {
  vector[N] eta = a + s * z;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  z ~ std_normal();  // prior
  c ~ binomial_logit(trials, eta);
}
