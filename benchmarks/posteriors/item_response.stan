// A two-parameter item response model: about 300 parameters.
data {
  int<lower=0> N;
  int<lower=1> I;
  int<lower=1> P;
  array[N] int<lower=1, upper=I> item;
  array[N] int<lower=1, upper=P> person;
  array[N] int<lower=0, upper=1> correct;
}
parameters {
  vector[P] ability;
  vector[I] difficulty;
  vector<lower=0>[I] discrimination;
  real mu;
  real<lower=0> tau;
}
model {
  ability ~ std_normal();
  mu ~ normal(0, 2);
  tau ~ normal(0, 2);
  difficulty ~ normal(mu, tau);
  discrimination ~ lognormal(0, 0.4);
  correct ~ bernoulli_logit(discrimination[item] .* (ability[person] - difficulty[item]));
}
