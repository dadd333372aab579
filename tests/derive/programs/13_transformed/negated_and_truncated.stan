// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] y;
}
transformed data {
  vector[N] loss = -y;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  loss ~ normal(a, 1 + s) T[-2, ];
}
