// outcomes: y 5
// oracle adds: target += -sum(log(se));
data {
  int<lower=0> N;
  vector<lower=0>[N] se;
  vector[N] y;
}
transformed data {
  vector[N] scaled = (y - 1) ./ se;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  scaled ~ normal(a, s);
}
